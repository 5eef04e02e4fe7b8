//! The ways in which endpoints differ, as data, and how they are learned from refusals.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quirk {
    /// The output limit is called `max_completion_tokens`.
    MaxCompletionTokens,
    NoOutputLimit,
    NoStream,
    NoStreamOptions,
    NoTemperature,
    NoEffort,
    /// Chat Completions takes tools only with `reasoning_effort: "none"`.
    ToolsNeedEffortNone,
    NoReasoningEcho,
    /// Every assistant message carries `reasoning_content`, even an empty one.
    AlwaysReasoningContent,
    /// A call needs a thought signature, or the placeholder for one.
    SignedCalls,
    NineCharacterIds,
    /// A user message may follow only an assistant message.
    AlternatingRoles,
    NoSystemRole,
    /// Tool schemas may use only the OpenAPI subset of JSON Schema.
    PlainSchemas,
    NoImages,
    NoWebSearch,
    NoCacheControl,
    ChatCacheKey,
    NoCacheKey,
    /// Chat Completions takes `cache_control`, `reasoning` and a web search tool.
    OpenRouterExtensions,
    /// Responses shows reasoning only when asked for a summary of it.
    ReasoningSummaries,
    NoReasoningSummaries,
    NoEncryptedReasoning,
    CurrentAnthropicVersion,
    /// The model always thinks, and hides the text unless asked for it.
    ThinksUnasked,
    /// The model takes a token budget in place of adaptive thinking.
    ThinkingBudget,
    NoThinkingDisplay,
    NoThinking,
    /// The model was trained to edit files with `apply_patch`.
    WritesPatches,
    /// Responses takes a tool whose input is plain text.
    CustomTools,
    NoCustomTools,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    flags: u64,
    output_limit: Option<u64>,
}

/// A refusal that matches a pattern suggests the quirk beside it. Narrow patterns come before broad ones.
const LESSONS: &[(&str, Quirk)] = &[
    (r"max_completion_tokens", Quirk::MaxCompletionTokens),
    (r"stream_options|include_usage", Quirk::NoStreamOptions),
    (r"temperature", Quirk::NoTemperature),
    (r"reasoning_effort.*tools|tools.*reasoning_effort", Quirk::ToolsNeedEffortNone),
    (r"reasoning\.summary|reasoning summar", Quirk::NoReasoningSummaries),
    (r"encrypted.content|\binclude\b", Quirk::NoEncryptedReasoning),
    (r"thinking\S*\.display", Quirk::NoThinkingDisplay),
    (r"adaptive", Quirk::ThinkingBudget),
    (r"effort|output_config", Quirk::NoEffort),
    (
        r"(missing|required).*reasoning_content|reasoning_content.*(missing|required|passed back)",
        Quirk::AlwaysReasoningContent,
    ),
    (r"thought.signature", Quirk::SignedCalls),
    (r"reasoning|signature", Quirk::NoReasoningEcho),
    (r"\breasoning\b", Quirk::NoReasoningSummaries),
    (r"\breasoning\b|support thinking", Quirk::NoEffort),
    (r"thinking", Quirk::NoThinking),
    (r"call.id.*\b(9|nine)\b", Quirk::NineCharacterIds),
    (r"must alternate|after role|successive user", Quirk::AlternatingRoles),
    (r"(system (role|message)|developer instruction).*not (supported|enabled)|support 'system'", Quirk::NoSystemRole),
    (r"\$schema|\$ref|additional_?properties|\bconst\b", Quirk::PlainSchemas),
    (r"cache_control", Quirk::NoCacheControl),
    (r"prompt_cache_key", Quirk::NoCacheKey),
    (r"web.search", Quirk::NoWebSearch),
    (r"image|vision\b|multimodal", Quirk::NoImages),
    (r"(unsupported|unknown|unrecognized).*max_\w*tokens|max_\w*tokens.*not supported", Quirk::NoOutputLimit),
    (r"verified to stream|stream(ing)?\W+(is )?not supported|not support stream", Quirk::NoStream),
    (r"\bcustom|grammar|\blark\b|tool.*\btype\b|\btype\b.*tool", Quirk::NoCustomTools),
];

impl Quirks {
    pub fn has(self, quirk: Quirk) -> bool {
        self.flags & (1 << quirk as u32) != 0
    }

    #[must_use]
    pub fn with(self, quirk: Quirk) -> Self {
        Self { flags: self.flags | 1 << quirk as u32, ..self }
    }

    #[must_use]
    pub fn without(self, quirk: Quirk) -> Self {
        Self { flags: self.flags & !(1 << quirk as u32), ..self }
    }

    pub fn output_limit(self, wanted: u64) -> u64 {
        self.output_limit.map_or(wanted, |limit| limit.min(wanted))
    }

    /// The stricter sets of quirks that `complaint` suggests, likeliest first. Each only adds, so retrying cannot loop.
    pub fn guesses(self, complaint: &str, wanted_output: u64) -> impl Iterator<Item = Self> {
        static PATTERNS: LazyLock<Vec<Regex>> =
            LazyLock::new(|| LESSONS.iter().map(|(source, _)| pattern(source)).collect());
        let lowered = stated_limit(complaint, self.output_limit(wanted_output));
        let lessons = PATTERNS.iter().zip(LESSONS).filter(move |(pattern, _)| pattern.is_match(complaint));
        let stricter = lessons.map(move |(_, &(_, quirk))| self.with(quirk)).filter(move |&guess| guess != self);
        lowered.map(|limit| Self { output_limit: Some(limit), ..self }).into_iter().chain(stricter)
    }

    /// A notice for the user, if these quirks turn off a feature that `before` had on.
    pub fn loss_since(self, before: Self) -> Option<&'static str> {
        let losses = [
            (Quirk::NoImages, "The endpoint refused an image, so images are left out"),
            (Quirk::NoWebSearch, "The endpoint refused web search, so it is left out"),
        ];
        losses.into_iter().find(|&(quirk, _)| self.has(quirk) && !before.has(quirk)).map(|(_, loss)| loss)
    }
}

/// The limit in a complaint about the output limit: the largest plausible number below the one that was sent.
fn stated_limit(complaint: &str, sent: u64) -> Option<u64> {
    static NAMES_LIMIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"max_?\w*tokens"));
    if !NAMES_LIMIT.is_match(complaint) || complaint.contains("budget_tokens") {
        return None;
    }
    let numbers = complaint.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    numbers.filter_map(|word| word.parse().ok()).filter(|number| (512..sent).contains(number)).max()
}
