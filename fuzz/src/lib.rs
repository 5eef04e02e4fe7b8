//! What must hold for any input to the parsers that we wrote. A target panics when it does not.
#![expect(clippy::unwrap_used, reason = "a panic is a finding")]
#![expect(clippy::disallowed_methods, reason = "the targets write only scratch files")]

mod mutate;
mod targets;

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

pub use mutate::mutate_json_lines;
pub use targets::TARGETS;

pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<String>,
    pub check: fn(&[u8]),
}

impl Target {
    pub fn write_seeds(&self, corpus: &Path) {
        for (number, seed) in (self.seeds)().iter().enumerate() {
            std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
        }
    }
}

/// Choices that the input decides, so that a finding can be replayed.
fn random_for(input: &[u8]) -> fastrand::Rng {
    let mut hasher = DefaultHasher::new();
    hasher.write(input);
    fastrand::Rng::with_seed(hasher.finish())
}

fn any_boundary(text: &str, random: &mut fastrand::Rng) -> usize {
    text.floor_char_boundary(random.usize(..=text.len()))
}

/// A file of the crates' own tests.
fn fixture(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(path)).unwrap()
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}
