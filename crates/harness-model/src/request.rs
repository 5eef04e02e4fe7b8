//! A request to a model, and the progress that is reported while its reply arrives.

use std::time::Duration;

use crate::message::{Message, ToolSpec};

#[derive(Debug, Clone, Copy)]
pub struct ModelRequest<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    pub max_output_tokens: u64,
    /// Signed and encrypted reasoning is stripped from the messages before this index.
    pub reasoning_from: usize,
    /// The conversation's id, or [`ModelRequest::SUMMARY`]. Providers route by it to a warm prompt cache.
    pub cache_key: &'a str,
}

impl ModelRequest<'_> {
    /// The `cache_key` of a request for a summary. It is sent only once, so it is not marked for caching.
    pub const SUMMARY: &'static str = "summary";

    pub(crate) fn is_summary(&self) -> bool {
        self.tools.is_empty() && self.cache_key == Self::SUMMARY
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// A call is being written. `index` counts this reply's calls, and `argument_bytes` is the total so far.
    Call {
        index: usize,
        name: &'a str,
        argument_bytes: usize,
    },
    /// The request will be sent again after `wait`. All partial output is void.
    Retry {
        attempt: u32,
        wait: Duration,
        cause: &'a str,
    },
    /// All partial output is void, for a reason that the user need not hear.
    Discard,
    /// The endpoint refused old signatures and accepted the history without them. They must stay stripped.
    ReasoningStripped,
}

pub(crate) type Listener<'a> = dyn FnMut(Progress<'_>) + Send + 'a;
