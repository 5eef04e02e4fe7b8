//! Rejoining a character that a server split between two events.
//!
//! Gateways that count in UTF-16 can end one delta with the first `\u` escape of an emoji and start the next with its
//! second. Neither event is valid JSON alone, and replacing the halves would corrupt a file that is being written.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::pattern;

#[derive(Default)]
pub(crate) struct Surrogates {
    first_half: Option<String>,
}

impl Surrogates {
    pub fn rejoin<'a>(&mut self, json: &'a str) -> Cow<'a, str> {
        static ENDS_IN_FIRST_HALF: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"[^\\](?:\\\\)*(\\ud[89ab][0-9a-f]{2})""#));
        static STARTS_WITH_SECOND_HALF: LazyLock<Regex> = LazyLock::new(|| pattern(r#""\\ud[c-f]"#));
        let mut json = Cow::Borrowed(json);
        if memchr::memchr(b'\\', json.as_bytes()).is_none() || !(json.contains("\\ud") || json.contains("\\uD")) {
            return json;
        }
        if let Some(at) = STARTS_WITH_SECOND_HALF.find(&json).map(|found| found.start() + 1)
            && let Some(first_half) = self.first_half.take()
        {
            json.to_mut().insert_str(at, &first_half);
        }
        if let Some(range) = ENDS_IN_FIRST_HALF.captures(&json).and_then(|found| Some(found.get(1)?.range())) {
            self.first_half = Some(json.to_mut().drain(range).collect());
        }
        json
    }
}
