//! How full the context window is.

use harness_model::ToolSpec;
use harness_protocol::ContextMeter;

use super::Task;
use crate::log::{Size, tokens_in};

/// The room in the window, in the endpoint's tokens.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub window: u64,
    pub output: u64,
    system: u64,
    tools: u64,
    /// The endpoint's tokens for each that we estimate.
    scale: f64,
}

impl Budget {
    pub(super) fn of(task: &Task) -> Self {
        let (known, prefix, cap) = (task.connection().known(), task.prefix(), task.guidance.profile.window_cap());
        Self {
            window: known.window(task.settings()).min(cap),
            output: known.output(task.settings(), cap),
            system: tokens_in(&prefix.system),
            tools: tokens_of_tools(&prefix.tools),
            scale: known.scale,
        }
    }

    /// The most bytes in one tool result: a fifth of the window, so that a small model can still read.
    pub fn result_bytes(&self) -> usize {
        self.bytes_for(self.window / 5).clamp(1500, 48 << 10)
    }

    /// Our own estimate of a request with these messages.
    pub fn estimate(&self, messages: Size) -> u64 {
        self.system + self.tools + messages.total()
    }

    /// What such a request takes of the window, with the room for its reply.
    pub fn used(&self, messages: Size) -> u64 {
        self.scaled(self.estimate(messages)) + self.output
    }

    pub fn scaled(&self, estimate: u64) -> u64 {
        (estimate as f64 * self.scale) as u64
    }

    pub fn share(&self, fraction: f64) -> u64 {
        (self.window as f64 * fraction) as u64
    }

    /// About how much text makes `tokens`.
    pub fn bytes_for(&self, tokens: u64) -> usize {
        (tokens as f64 * 4.0 / self.scale) as usize
    }

    pub fn meter(&self, messages: Size) -> ContextMeter {
        let estimate = self.estimate(messages);
        ContextMeter {
            window: self.window,
            used: self.used(messages),
            system: self.system,
            tools: self.tools,
            conversation: messages.text,
            framing: messages.framing,
            images: messages.images,
            calibration: self.scaled(estimate) as i64 - estimate as i64,
            reserved_output: self.output,
        }
    }
}

pub(crate) fn show_meter(task: &Task) {
    let budget = task.budget();
    let mut log = task.conversation.log();
    let meter = budget.meter(log.history().size);
    log.transcript.update_status(|status| status.context = Some(meter));
}

pub(super) fn tokens_of_tools(tools: &[ToolSpec]) -> u64 {
    tools.iter().map(|tool| 15 + tokens_in(&tool.description) + tokens_in(tool.parameters.get())).sum()
}
