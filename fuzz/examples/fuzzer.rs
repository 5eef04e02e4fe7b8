//! Hands the target that `FUZZ_TARGET` names to libFuzzer.
#![no_main]

use std::sync::LazyLock;

use harness_fuzz::{TARGETS, Target, mutate_json_lines};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});

fuzz_target!(init: TARGET.write_seeds("corpus".as_ref()), |input: &[u8]| (TARGET.check)(input));

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match mutate_json_lines(&buffer[..size], seed).filter(|mutant| mutant.len() <= max_size) {
        Some(mutant) => {
            buffer[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        None => fuzzer_mutate(buffer, size, max_size),
    }
});
