//! Keeps the targets working between runs of the fuzzer.

use harness_fuzz::{TARGETS, mutate_json_lines};

#[test]
fn every_target_holds_for_its_seeds_and_a_mutant_of_each() {
    for target in &TARGETS {
        for (seed, number) in (target.seeds)().iter().zip(0..) {
            (target.check)(seed.as_bytes());
            mutate_json_lines(seed.as_bytes(), number).inspect(|mutant| (target.check)(mutant));
        }
    }
}
