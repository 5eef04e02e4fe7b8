//! The client against scripted servers on loopback.
#![expect(clippy::unwrap_used, reason = "a helper's panic is the test's failure")]

mod conversation;
mod discovery;
mod errors;
mod families;
mod histories;
mod network;
mod planner;
mod streams;
