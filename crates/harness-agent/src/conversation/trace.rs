//! The latest summary requests, for the user to inspect. They are never saved or exported.

use std::collections::VecDeque;

use harness_protocol::{CompactionRequest, Usage};
use harness_workspace::text::shorten;

const KEPT_REQUESTS: usize = 10;
const SHOWN_BYTES: usize = 20_000;

#[derive(Default)]
pub(crate) struct Trace {
    requests: VecDeque<CompactionRequest>,
    count: u32,
}

impl Trace {
    pub fn requests(&self) -> Vec<CompactionRequest> {
        self.requests.iter().cloned().collect()
    }

    pub fn clear(&mut self) {
        self.requests.clear();
    }

    pub fn begin(&mut self, model: &str, request: &str) {
        self.count += 1;
        if self.requests.len() == KEPT_REQUESTS {
            self.requests.pop_front();
        }
        self.requests.push_back(CompactionRequest {
            number: self.count,
            model: model.to_owned(),
            request: shorten(request, SHOWN_BYTES),
            response: String::new(),
            reasoning: String::new(),
            finish: None,
            usage: Usage::default(),
        });
    }

    /// Changes the request that is running, unless it was cleared away.
    pub fn update(&mut self, change: impl FnOnce(&mut CompactionRequest)) {
        let Some(request) = self.requests.back_mut().filter(|request| request.finish.is_none()) else { return };
        change(request);
        for text in [&mut request.response, &mut request.reasoning] {
            text.truncate(text.floor_char_boundary(SHOWN_BYTES));
        }
    }
}
