//! Notices a model that goes round: it makes only calls that it has made before, and gets what it got before.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use harness_model::ToolCall;
use harness_protocol::ToolStatus;
use regex::Regex;

use crate::log::CallResult;

/// How often one call may come again, with nothing new in between, before the warning and then before the stop.
const REPEATS: u32 = 5;
/// A call counts as new again after this many others.
const LONGEST_ROUND: usize = 40;
/// A call that succeeds after this long is probably waiting for something, so it takes several to make a repeat.
const PATIENT_MS: u64 = 5000;
const PATIENT_CALLS_PER_REPEAT: u32 = 5;

pub(super) const WARNING_FOR_MODEL: &str = "[You are repeating calls and getting the same results. Do something \
    different, or tell the user what blocks you. If you are waiting for something, wait longer in one call. More \
    repeats will end the task.]";

#[derive(Default)]
pub(super) struct Circling {
    /// A hash of each of the latest different calls, with its result.
    seen: VecDeque<u64>,
    /// The weight of each one's repeats since the last new one.
    repeats: HashMap<u64, u32>,
    was_warned: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Remedy {
    Warn,
    Stop,
}

impl Circling {
    pub fn observe(&mut self, call: &ToolCall, result: &CallResult) {
        /// Timings and the path of the kept output differ even when nothing else does.
        static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[0-9]+\.[0-9]+ ?m?s|[0-9]+ ?ms|duration_ms:? [0-9.]+|output://[0-9.]+").expect("it is valid")
        });
        let mut hasher = DefaultHasher::new();
        let arguments = serde_json::from_str(&call.arguments).unwrap_or_else(|_| serde_json::json!(call.arguments));
        (&call.name, arguments, &result.images).hash(&mut hasher);
        INCIDENTAL.split(&result.text).for_each(|part| part.hash(&mut hasher));
        let was_patient = result.status == ToolStatus::Done && result.duration_ms >= Some(PATIENT_MS);
        self.count(hasher.finish(), if was_patient { 1 } else { PATIENT_CALLS_PER_REPEAT });
    }

    fn count(&mut self, step: u64, weight: u32) {
        if self.seen.contains(&step) {
            *self.repeats.entry(step).or_default() += weight;
        } else {
            self.seen.truncate(LONGEST_ROUND - 1);
            self.seen.push_front(step);
            (self.repeats, self.was_warned) = Default::default();
        }
    }

    /// What to do before the next request.
    pub fn remedy(&mut self) -> Option<Remedy> {
        self.repeats.values().find(|&&weight| weight >= REPEATS * PATIENT_CALLS_PER_REPEAT)?;
        self.repeats.clear();
        Some(if std::mem::replace(&mut self.was_warned, true) { Remedy::Stop } else { Remedy::Warn })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::CallRef;

    #[test]
    fn a_call_that_waits_may_come_five_times_as_often() {
        let call = r#"{"id": "a", "name": "run_command", "arguments": "{}"}"#;
        let call: ToolCall = serde_json::from_str(call).unwrap();
        for (duration_ms, warned_at) in [(10, 6), (PATIENT_MS, 26)] {
            let reference = CallRef { item: "2.0".into(), id: "a".into() };
            let result = CallResult {
                duration_ms: Some(duration_ms),
                ..CallResult::new(reference, ToolStatus::Done, "pending")
            };
            let mut circling = Circling::default();
            let first = (1..100).find(|_| {
                circling.observe(&call, &result);
                circling.remedy() == Some(Remedy::Warn)
            });
            assert_eq!(first, Some(warned_at));
        }
    }
}
