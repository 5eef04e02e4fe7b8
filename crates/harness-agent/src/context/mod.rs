//! The facts that the model is given. What is stable goes in the system message, and the rest with the user's turn.

pub(crate) mod mentions;
mod stable;
mod turn;

pub(crate) use self::stable::{facts, facts_key, tool_catalogue};
pub(crate) use self::turn::describe_now;
