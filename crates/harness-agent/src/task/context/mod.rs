//! The facts that the model is given. What is stable goes in the system message, and the rest with the user's message.

pub(crate) mod mentions;
mod now;
mod stable;

pub(crate) use self::now::describe_now;
pub(crate) use self::stable::{facts, facts_key, tool_catalogue};
