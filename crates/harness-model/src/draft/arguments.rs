//! Making a model's tool arguments into one JSON object, without ever inventing their end.

use harness_protocol::check_json_shape;
use serde_json::Value;

const MAX_DEPTH: usize = 64;

pub(crate) const CUT_OFF: &str = "The call was cut off before its arguments ended, so it did not run. \
    Send it again, and split long content over several smaller calls.";

/// Valid arguments come back byte for byte. The error is in words for the model.
pub(crate) fn repair(written: String) -> Result<String, String> {
    // Models that learnt to write a patch as plain text also do so where the API wants JSON.
    if written.trim_start().starts_with("*** Begin Patch") {
        return Ok(as_input(&written));
    }
    let (text, value) = match parse(&written)? {
        Ok(value) => (written, value),
        Err(_) => {
            let tidied = tidy(unwrap(&written));
            match parse(if tidied.is_empty() { "null" } else { &tidied })? {
                Ok(value) => (tidied, value),
                Err(error) if error.is_eof() => return Err(CUT_OFF.to_owned()),
                Err(error) => return Err(format!("The arguments are not valid JSON ({error}). Send the call again.")),
            }
        }
    };
    match value {
        Value::Object(_) => Ok(text),
        Value::Null => Ok("{}".to_owned()),
        // Each encoding doubles the backslashes, so this recursion is logarithmic.
        Value::String(inner) if inner.is_empty() || inner.trim_start().starts_with(['{', '`', '*']) => repair(inner),
        _ => Err("The arguments must be one JSON object. Send the call again.".to_owned()),
    }
}

/// The arguments of a call whose input was plain text.
pub(crate) fn as_input(text: &str) -> String {
    serde_json::json!({ "input": text }).to_string()
}

/// The outer error is one that no repair could mend.
fn parse(text: &str) -> Result<serde_json::Result<Value>, String> {
    check_json_shape(text.as_bytes(), MAX_DEPTH).map_err(|fault| format!("The arguments are {fault}."))?;
    Ok(serde_json::from_str(text))
}

/// Removes a Markdown fence, and the empty object that some gateways send ahead of the real one.
fn unwrap(text: &str) -> &str {
    let text = text.trim();
    match text.strip_prefix("```") {
        Some(fenced) => fenced.trim_start_matches(char::is_alphabetic).trim_end_matches('`').trim(),
        None => text.strip_prefix("{}").filter(|rest| rest.starts_with('{')).unwrap_or(text),
    }
}

/// Escapes control characters inside strings, and drops commas that end a list or an object.
fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len());
    let (mut in_string, mut escaped) = (false, false);
    for (at, character) in text.char_indices() {
        match character {
            '\0'..='\x1f' if in_string && !escaped => tidied.push_str(&format!("\\u{:04x}", u32::from(character))),
            ',' if !in_string && text[at + 1..].trim_start().starts_with(['}', ']']) => {}
            _ => tidied.push(character),
        }
        in_string ^= character == '"' && !escaped;
        escaped = in_string && character == '\\' && !escaped;
    }
    tidied
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sloppy_arguments_are_repaired_without_touching_their_strings() {
        for (written, meant) in [
            ("", json!({})),
            ("null", json!({})),
            ("```json\n{\"a\": \"```\"}\n```", json!({"a": "```"})),
            (r#""{\"a\": 1}""#, json!({"a": 1})),
            (r#"{"a": [1, ], "b": ", }\\", }"#, json!({"a": [1], "b": ", }\\"})),
            ("{\"a\": \"one\r\n\t\\\"two\"}", json!({"a": "one\r\n\t\"two"})),
            (r#"{}{"a": 1}"#, json!({"a": 1})),
            ("*** Begin Patch\n{", json!({"input": "*** Begin Patch\n{"})),
        ] {
            let repaired = repair(written.to_owned()).unwrap();
            assert_eq!(serde_json::from_str::<Value>(&repaired).unwrap(), meant, "{written}");
        }
    }

    #[test]
    fn no_prefix_of_valid_arguments_is_completed() {
        let whole = r#"{"path": "é.txt", "list": [1, {"b": null},], "content": "a \"}\" \u00e9\n"}"#;
        for (end, _) in whole.char_indices().skip(1) {
            assert_eq!(repair(whole[..end].to_owned()), Err(CUT_OFF.to_owned()), "{}", &whole[..end]);
        }
    }

    #[test]
    fn unusable_arguments_are_refused() {
        let nested = |levels| format!("{}1{}", "{\"a\":".repeat(levels), "}".repeat(levels));
        assert!(repair(nested(MAX_DEPTH)).is_ok());
        let others = ["[1]", "\"text\"", "{a: 1}", r#"{"a": 1}{"b": 2}"#, r#"{"a": "\ud83d x"}"#].map(str::to_owned);
        for written in others.into_iter().chain([nested(MAX_DEPTH + 1), nested(100_000)]) {
            assert!(repair(written.clone()).is_err(), "{written:.40}");
        }
    }
}
