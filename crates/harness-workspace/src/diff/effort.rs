//! Tells in linear time which texts would take too long to compare line by line.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

/// Texts with no more lines than this between them are always quick.
const QUICK_LINES: usize = 100_000;
const RUN_LINES: usize = 32;

/// Whether the texts are long and differ nearly everywhere. A deadline would not do in place of this, because a
/// hunk's index must mean the same every time.
pub(super) fn is_excessive<T: Hash>(old: &[T], new: &[T]) -> bool {
    if old.len() + new.len() <= QUICK_LINES {
        return false;
    }
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let mut surplus: HashMap<u64, isize> = HashMap::new();
    for (lines, sign) in [(old, 1), (new, -1)] {
        let hashes: Vec<_> = lines.iter().map(|line| hasher.hash_one(line)).collect();
        for run in hashes.windows(RUN_LINES) {
            *surplus.entry(run.iter().fold(0, |sum, line| sum.rotate_left(1).wrapping_add(*line))).or_default() += sign;
        }
    }
    // Lines that were only added, or only removed, cost little.
    let unmatched = |sign: isize| surplus.values().map(|count| (count * sign).max(0).unsigned_abs()).sum::<usize>();
    unmatched(1).min(unmatched(-1)) > QUICK_LINES / 2
}
