//! Turns images, PDFs, notebooks and web pages into text and images that a model can take.
//!
//! Such files come from anywhere, and a bad one can make a decoder loop, overflow its stack or take all memory. A thread
//! can be neither stopped nor limited, so [`convert`] does the work in a short-lived copy of this program.

mod conversion;
mod format;
mod html;
mod notebook;
mod parts;
mod pdf;
mod picture;
mod web;
mod worker;

pub use conversion::{Conversion, Converted, MediaError};
pub use format::MediaFormat;
pub use parts::PartRange;
pub use web::WebContent;
pub use worker::{WORKER_ARGUMENT, convert, work};
