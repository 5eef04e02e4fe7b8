//! One conversation at work.

mod inspect;
mod permissions;
