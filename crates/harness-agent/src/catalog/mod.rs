//! What is known of the tools without running one.

mod allowed;
mod card;

pub(crate) use self::allowed::AllowedTools;
pub(crate) use self::card::{Heading, MAX_SUBJECT_BYTES, card};
