//! What is the same for every checkout of a project: trust, rules and saved chats.

mod accepted;
pub(crate) mod chats;
mod choices;
mod collection;
mod files;
mod held;
mod identity;
mod inferred;
mod location;
mod notes;
mod rules;

pub(crate) use self::accepted::renew_accepted;
pub(crate) use self::choices::{Choices, ChoicesFile};
pub(crate) use self::location::{CHOICES_FILE, Project, RULES_FILE, folder_at, has_state, lost};
