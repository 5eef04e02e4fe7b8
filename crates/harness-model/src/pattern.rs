//! Regular expressions that are written in this crate.

use regex::Regex;

/// Case is ignored, and `.` matches a line break.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?si){source}")).expect("the pattern is a valid literal")
}
