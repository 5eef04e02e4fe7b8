//! Listing and searching, on ripgrep's libraries.

mod list;
mod near;
mod report;
mod scan;
mod search;
mod walk;

pub use list::{ListQuery, Listing};
pub use near::NearMatches;
pub use report::Found;
pub use search::{SearchQuery, Withhold};
