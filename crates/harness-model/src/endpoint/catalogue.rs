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

/// Whether the id names a size of at most four billion parameters, as in `qwen3:4b`, or a family that has no larger one.
pub(crate) fn is_small(model: &str) -> bool {
    let model = model.to_ascii_lowercase();
    let words = model.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let mut billions = words.filter_map(|word| word.trim_end_matches(".gguf").strip_suffix('b')?.parse::<f32>().ok());
    billions.next().map_or_else(|| model.contains("smollm"), |size| size <= 4.0)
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

#[cfg(test)]
mod tests {
    use super::is_small;

    #[test]
    fn a_models_size_is_read_from_its_id() {
        for id in ["qwen3:4b", "Qwen2.5-Coder-1.5B-Instruct", "llama-3.2-3b.gguf", "smollm3", "gemma3:1b-it-q4_0"] {
            assert!(is_small(id), "{id}");
        }
        for id in [
            "qwen3:8b",
            "qwen3-30b-a3b",
            "mixtral-8x3b",
            "gpt-oss-20b",
            "gpt-5-mini",
            "llama3.2",
            "ft:gpt-4.1:9f3b",
            "",
        ] {
            assert!(!is_small(id), "{id}");
        }
    }
}
