//! Messages, model providers and the offline planner.

mod message;

pub use message::*;
