//! Every file, socket and listener here is one that the test has made.

mod limits;
mod scene;
mod tools;
