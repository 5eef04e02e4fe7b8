//! Reads the paths in git's index, versions 2 to 4, without running git.

use std::collections::HashSet;

const HEADER_BYTES: usize = 12;
const STAT_BYTES: usize = 40;
const HAS_MORE_FLAGS: usize = 0x4000;
const NAME_LENGTH: usize = 0xfff;

/// Every folder that holds a tracked path, from the repository's top and with `/` between names.
pub fn folders(index: &[u8]) -> HashSet<Vec<u8>> {
    // The index does not say whether its hashes are SHA-1 or SHA-256, but only one reading adds up.
    [20, 32].into_iter().find_map(|hash_bytes| read(index, hash_bytes)).unwrap_or_default()
}

fn read(index: &[u8], hash_bytes: usize) -> Option<HashSet<Vec<u8>>> {
    let number = |at: usize, bytes: usize| {
        Some(index.get(at..at + bytes)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    };
    let shares_prefixes = number(4, 4)? == 4;
    let (mut folders, mut path, mut at) = (HashSet::new(), Vec::new(), HEADER_BYTES);
    for _ in 0..number(8, 4)? {
        let start = at;
        let flags = number(at + STAT_BYTES + hash_bytes, 2)?;
        at += STAT_BYTES + hash_bytes + if flags & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
        let dropped = if shares_prefixes { varint(index, &mut at)? } else { path.len() };
        path.truncate(path.len().checked_sub(dropped)?);
        let rest = index.get(at..)?;
        let length = memchr::memchr(0, rest)?;
        path.extend(&rest[..length]);
        if path.len().min(NAME_LENGTH) != flags & NAME_LENGTH {
            return None;
        }
        at += length + 1;
        if !shares_prefixes {
            at = start + (at - start).next_multiple_of(8);
        }
        for end in memchr::memrchr_iter(b'/', &path) {
            if !folders.insert(path[..end].to_vec()) {
                break;
            }
        }
    }
    Some(folders)
}

fn varint(index: &[u8], at: &mut usize) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *index.get(*at)?;
        *at += 1;
        number |= usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}
