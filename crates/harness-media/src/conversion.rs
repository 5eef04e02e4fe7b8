//! What is asked of a conversion, and what comes of it.

use serde::{Deserialize, Serialize};

use crate::{MediaFormat, PartRange};

#[derive(Debug, Serialize, Deserialize)]
pub struct Conversion {
    pub format: MediaFormat,
    pub bytes: Vec<u8>,
    /// The pages of a PDF, or the cells of a notebook. `None` is all of them.
    pub selection: Option<PartRange>,
    /// No page or cell is added that would make the text longer than this, except the first.
    pub budget_bytes: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Converted {
    pub text: String,
    /// Each is a PNG, JPEG or WebP file that every endpoint takes.
    pub images: Vec<Vec<u8>>,
}

/// Each completes "NAME cannot be read: ".
#[derive(Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum MediaError {
    #[error("it is damaged ({0}).")]
    Damaged(String),
    #[error("it has {width}x{height} pixels, and the limit is {limit} million. Scale it down with a command.")]
    TooManyPixels { width: u32, height: u32, limit: u64 },
    #[error("it is encrypted. Ask the user for a copy without a password.")]
    Encrypted,
    #[error("it has no {noun} {first}. The last is {count}.")]
    PastTheEnd { noun: String, first: usize, count: usize },
    #[error("converting it took more than {0} seconds. It is damaged or too complex.")]
    TooSlow(u64),
    #[error("converting it crashed or ran out of memory. It is damaged or too complex.")]
    Crashed,
    #[error("the converter did not start. {0}")]
    NotStarted(String),
}

impl MediaError {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(harness_workspace::text::shorten(cause.to_string().trim(), 200))
    }
}
