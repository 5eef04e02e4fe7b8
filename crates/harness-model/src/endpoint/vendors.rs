//! What is known in advance about hosted services. Everything else is discovered or learned.

use super::quirks::Quirk::{self, *};

#[derive(Debug)]
pub(crate) struct Vendor {
    /// A leading dot matches any subdomain.
    hosts: &'static [&'static str],
    /// Where its OpenAI-compatible API lives.
    pub path: &'static str,
    pub key_variable: Option<&'static str>,
    pub prefers_responses: bool,
    pub quirks: &'static [Quirk],
}

const fn vendor(hosts: &'static [&'static str], path: &'static str, quirks: &'static [Quirk]) -> Vendor {
    Vendor { hosts, path, key_variable: None, prefers_responses: false, quirks }
}

const OPENAI_QUIRKS: &[Quirk] = &[MaxCompletionTokens, ReasoningSummaries, ChatCacheKey, NoReasoningEcho];
const AZURE_HOSTS: &[&str] = &[".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com"];

static VENDORS: &[Vendor] = &[
    Vendor {
        key_variable: Some("OPENAI_API_KEY"),
        prefers_responses: true,
        ..vendor(&["api.openai.com"], "/v1", OPENAI_QUIRKS)
    },
    Vendor { prefers_responses: true, ..vendor(AZURE_HOSTS, "/openai/v1", OPENAI_QUIRKS) },
    Vendor {
        key_variable: Some("ANTHROPIC_API_KEY"),
        ..vendor(&["api.anthropic.com"], "/v1", &[CurrentAnthropicVersion, NoTemperature])
    },
    vendor(&["openrouter.ai"], "/api/v1", &[OpenRouterExtensions]),
    vendor(&["generativelanguage.googleapis.com"], "/v1beta/openai", &[SignedCalls, PlainSchemas, NoReasoningEcho]),
    vendor(&["api.deepseek.com", "api.moonshot.ai", "api.moonshot.cn"], "/v1", &[AlwaysReasoningContent]),
    vendor(&["api.groq.com"], "/openai/v1", &[NoReasoningEcho]),
    vendor(
        &["api.mistral.ai", "codestral.mistral.ai"],
        "/v1",
        &[NineCharacterIds, AlternatingRoles, NoReasoningEcho, NoStreamOptions],
    ),
];

pub(crate) fn by_host(host: &str) -> Option<&'static Vendor> {
    let matches = |known: &&str| if known.starts_with('.') { host.ends_with(known) } else { host == *known };
    VENDORS.iter().find(|vendor| vendor.hosts.iter().any(matches))
}
