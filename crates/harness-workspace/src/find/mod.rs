//! Listing and searching, on ripgrep's libraries.

mod fuzzy;
mod list;
mod near;
mod report;
mod scan;
mod search;
mod walk;

pub use fuzzy::PathIndex;
pub use list::{ListQuery, Listing};
pub use near::NearMatches;
pub use report::Found;
pub use search::{SearchQuery, Withhold, glob_of_file_type};
