//! Argument repair mends the form of what a model wrote, and never its meaning or its end.

#[path = "../../../crates/harness-model/src/draft/arguments.rs"]
mod subject;

use serde_json::{Map, Value, json};
use subject::{CUT_OFF, repair};

use crate::{Target, any_boundary, random_for};

pub const TARGET: Target = Target { name: "arguments", seeds, check };

fn seeds() -> Vec<String> {
    let seeds = [
        "null",
        "```json\n{\"a\": \"```\"}\n```",
        r#""{\"a\": 1}""#,
        r#"{"a": [1, ], "b": ", }\\", }"#,
        "{\"a\": \"one\r\n\t\\\"two\"}",
        r#"{}{"a": 1}"#,
        r#"{"path": "é.txt", "list": [-1.5e3, {"b": null}, true], "content": "a \"}\" \u00e9\ud83d\ude42\n"}"#,
    ];
    seeds.map(str::to_owned).into()
}

fn meaning(written: &str) -> Result<Value, String> {
    repair(written.to_owned()).map(|repaired| Value::Object(serde_json::from_str(&repaired).unwrap()))
}

fn check(input: &[u8]) {
    let written = String::from_utf8_lossy(input);
    if let Ok(repaired) = repair(written.to_string()) {
        assert_eq!(repair(repaired.clone()).as_ref(), Ok(&repaired), "a second repair changes nothing");
        assert!(
            serde_json::from_str::<Map<_, _>>(&written).is_err() || repaired == written,
            "valid JSON stays as it is"
        );
        check_valid(&repaired);
    }
    check_text(&written);
}

fn check_valid(valid: &str) {
    let meant = meaning(valid);
    for wrapped in [format!("```json\n{valid}\n```"), json!(valid).to_string(), format!("{{}}{}", valid.trim())] {
        assert_eq!(meaning(&wrapped), meant, "{wrapped}");
    }
    let valid = valid.trim();
    let start = &valid[..any_boundary(valid, &mut random_for(valid.as_bytes()))];
    if !start.is_empty() && start != valid {
        for cut in [start.to_owned(), format!("```json\n{start}"), json!(start).to_string()] {
            assert_eq!(meaning(&cut), Err(CUT_OFF.to_owned()), "{cut}");
        }
    }
}

/// Any text survives as a file's content, though its control characters are raw and commas trail.
fn check_text(text: &str) {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    let sloppy = format!("{{\"content\": \"{escaped}\", \"more\": [\"{escaped}\",\n],}}");
    assert_eq!(meaning(&sloppy), Ok(json!({"content": text, "more": [text]})));
}
