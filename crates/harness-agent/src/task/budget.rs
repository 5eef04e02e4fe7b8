//! How full the context window is.

use harness_protocol::ContextMeter;

use super::setup::Task;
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

impl Task {
    pub fn budget(&self) -> Budget {
        let (known, offer) = (self.connection.known(), self.offer());
        let window = known.window(self.settings()).min(self.profile.window_cap());
        let tools = offer.tools.iter().map(|tool| 15 + tokens_in(&tool.description) + tokens_in(tool.parameters.get()));
        Budget {
            window,
            output: known.output(self.settings(), self.profile.window_cap()),
            system: tokens_in(&offer.system),
            tools: tools.sum(),
            scale: known.scale,
        }
    }

    /// The most bytes in one tool result: a fifth of the window, so that a small model can still read.
    pub fn result_budget(&self) -> usize {
        let budget = self.budget();
        budget.bytes_for(budget.window / 5).clamp(1500, 48 << 10)
    }

    pub fn show_meter(&self) {
        let budget = self.budget();
        let mut state = self.conversation.state();
        let meter = budget.meter(state.history.size);
        state.transcript.update_status(|status| status.context = Some(meter));
    }
}
