//! A scripted model on loopback, for tests. It speaks all three APIs and refuses what their vendors refuse.
//!
//! ```
//! use harness_testkit::{Answer, Server, script};
//! use serde_json::json;
//!
//! let server = Server::start(script![Answer::call("read_file", json!({"path": "a.txt"})), Answer::text("Done.")]);
//! // Point the code under test at `server.url()`, and then look at what it sent.
//! assert!(server.requests().is_empty() && server.faults().is_empty());
//! ```

mod answer;
mod request;
mod response;
mod server;
mod validate;

pub use answer::Answer;
pub use request::{Api, Recorded};
pub use response::{Gate, Response};
pub use server::{Server, Step, wait_until};
pub use validate::validate;

/// A list of steps, each an [`Answer`], a [`Response`] or a [`Step`].
#[macro_export]
macro_rules! script {
    ($($step:expr),* $(,)?) => { vec![$(Into::<$crate::Step>::into($step)),*] };
}
