//! Chooses how much of the history to compact. A call is never parted from its results.

use harness_model::Message;
use harness_protocol::Settings;

use crate::log::{History, Size, transcribe};
use crate::task::budget::Budget;

/// The share of the threshold that a compaction aims for, so that the next is a good while off.
const TARGET: f64 = 0.6;
/// The share of the window in which the latest messages are safe from collapsing.
const RECENT: f64 = 0.25;
const MAX_SUMMARY_TOKENS: u64 = 3000;
const MIN_SUMMARY_TOKENS: u64 = 128;

/// The places at which the recent messages could begin, earliest first: within the last `keep`, or the last group.
fn tail_starts(history: &History, keep: usize) -> Vec<usize> {
    let count = history.originals.len();
    let is_start = |place: &usize| !matches!(history.originals[*place].message, Message::ToolResult(_));
    let last_group = (history.summarized_before..count).rfind(is_start).unwrap_or(count);
    (count.saturating_sub(keep).min(last_group).max(history.summarized_before)..count).filter(is_start).collect()
}

fn size_from(history: &History, start: usize) -> u64 {
    Size::of((start..history.originals.len()).map(|place| history.current(place))).total()
}

/// Where collapsing would end, and the tokens that it would free. The latest results stay, as far as they fit in their
/// share of the window, and the last step's always.
pub(super) fn collapsible(history: &History, budget: &Budget) -> (usize, u64) {
    let starts = tail_starts(history, usize::MAX);
    let too_early = starts.partition_point(|&start| budget.scaled(size_from(history, start)) > budget.share(RECENT));
    let before = starts.get(too_early).or(starts.last()).copied().unwrap_or(0);
    let fresh =
        history.originals.get(history.collapsed_before.max(history.summarized_before)..before).unwrap_or_default();
    let freed = fresh.iter().filter_map(|original| {
        Some(Size::of([&original.message]).total().saturating_sub(Size::of([original.collapsed.as_ref()?]).total()))
    });
    (before, freed.sum())
}

/// What a summary is to replace.
pub(super) struct Cut {
    /// The originals before this place.
    pub before: usize,
    /// The tokens that the summary may take.
    pub allowance: u64,
}

impl Cut {
    /// `None` when no summary could be smaller than what it replaces.
    pub fn choose(history: &History, budget: &Budget, settings: &Settings) -> Option<Self> {
        let allowance = (budget.window / 12).clamp(MIN_SUMMARY_TOKENS, MAX_SUMMARY_TOKENS);
        let request = Size::of(history.originals.get(history.request).map(|original| &original.message)).total();
        let kept = |start: usize| size_from(history, start) + if history.request < start { request } else { 0 };
        let used_after = |start: usize| budget.used(Size { text: kept(start), ..Size::default() }) + allowance;
        let replaced = |start: usize| budget.scaled(history.size.text.saturating_sub(kept(start)));
        let threshold = settings.compaction_threshold.0;
        let starts = tail_starts(history, settings.keep_last_messages);
        let gains = |start: &usize| *start > history.summarized_before && replaced(*start) > 2 * MIN_SUMMARY_TOKENS;
        let roomy =
            starts.iter().copied().filter(gains).find(|&start| used_after(start) <= budget.share(threshold * TARGET));
        // The model has not seen the last group's results yet, so they stay if they fit at all.
        let tight = starts.last().copied().filter(|&start| used_after(start) <= budget.share(0.95));
        let before = roomy.or(tight).unwrap_or(history.originals.len());
        gains(&before).then(|| Self { before, allowance: allowance.min(replaced(before) / 2) })
    }

    /// The messages as plain text, one text for each message with its tool results. Any model can read that, and no API objects.
    pub fn groups(&self, history: &History) -> Vec<String> {
        let mut groups = Vec::from_iter(history.summary.iter().map(|summary| format!("EARLIER SUMMARY: {summary}\n")));
        for message in (history.summarized_before..self.before).map(|place| history.current(place)) {
            match (message, groups.last_mut()) {
                (Message::ToolResult(_), Some(group)) => *group += &transcribe(message),
                _ => groups.push(transcribe(message)),
            }
        }
        groups
    }
}
