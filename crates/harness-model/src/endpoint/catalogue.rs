//! What is known in advance about models, whoever serves them.

use super::quirks::Quirk::{self, *};

/// Quirks that come with a model whoever serves it, by a part of its id.
const FAMILY_QUIRKS: &[(&[&str], &[Quirk])] = &[
    (&["deepseek", "kimi"], &[AlwaysReasoningContent]),
    (&["mistral", "devstral", "codestral", "magistral"], &[NineCharacterIds, AlternatingRoles]),
    (&["claude-sonnet-5", "claude-opus-5", "claude-haiku-5", "claude-fable"], &[ThinksUnasked]),
    (&["claude-3", "claude-haiku-4", "claude-sonnet-4-5", "claude-opus-4-5", "claude-opus-4-1"], &[ThinkingBudget]),
    (&["gpt-4.1", "gpt-oss"], &[WritesPatches]),
    (&["gpt-5", "gpt-6", "codex"], &[WritesPatches, CustomTools]),
];

pub(crate) fn family_quirks(model: &str) -> impl Iterator<Item = Quirk> {
    let model = model.to_ascii_lowercase();
    let families = FAMILY_QUIRKS.iter().filter(move |(parts, _)| parts.iter().any(|part| model.contains(part)));
    families.flat_map(|(_, quirks)| quirks.iter().copied())
}

/// Input window and output limit by the start of a model's id, for endpoints that report neither. First match wins.
const FIGURES: &[(&[&str], u64, Option<u64>)] = &[
    (&["gpt-6.3", "gpt-6.2"], 922_000, Some(128_000)),
    (&["gpt-5"], 272_000, Some(128_000)),
    (&["gpt-4.1"], 1_047_576, Some(32_768)),
    (&["gpt-4o"], 128_000, Some(16_384)),
    (&["claude-sonnet-5", "claude-haiku-5"], 1_000_000, Some(128_000)),
    (&["claude-haiku-4-5"], 200_000, Some(64_000)),
    (&["claude-"], 200_000, None),
    (&["gemini-2.5", "gemini-3"], 1_048_576, Some(65_536)),
];

pub(crate) fn figures(model: &str) -> (Option<u64>, Option<u64>) {
    let known = FIGURES.iter().find(|(starts, ..)| starts.iter().any(|start| model.starts_with(start)));
    known.map_or((None, None), |&(_, window, output)| (Some(window), output))
}
