//! Front matter means the same however the file was saved, and one wrong value never hides another.

#[path = "../../../crates/harness-agent/src/config/front_matter.rs"]
mod subject;

use harness_workspace::text::{Typed, to_lf};
use serde_json::{Value, json};
use subject::FrontMatter;

use crate::Target;

pub const TARGET: Target = Target { name: "front-matter", seeds, check };

const KEYS: [&str; 4] = ["tools", "name", "description", "globs"];

fn seeds() -> Vec<String> {
    let seeds = [
        "---\ntools: [read, search]\n---\nBody\n",
        "\n---\ndescription: Use when: é\nglobs: *.ts\nalwaysApply: true\ntools:\n\t- read\n\t- 'edit'\n---\n",
        "---\n{\"tools\": [\"read\"], name: x}\n...\n",
        "---\n  name: &a one # why\n  Description: >-\n    two\n    lines\n  globs: [*a, !!str 1]\n---\n# Title\n---\n",
        "---\n<<: {name: x}\n? globs\n: |\n  a\n\"tools\": ~\ntools: []\n",
    ];
    seeds.map(str::to_owned).into()
}

#[derive(Debug, PartialEq)]
struct Reading {
    values: Vec<Vec<Option<Value>>>,
    texts: Vec<Option<String>>,
    body: Option<String>,
}

fn read(bytes: Vec<u8>) -> Option<Reading> {
    let typed = Typed::decode(&bytes);
    let text = to_lf(&typed.text);
    let matter = FrontMatter::of(&text)?;
    for key in KEYS.iter().filter(|key| matter.has(key)) {
        assert!((2..=text.lines().count()).contains(&matter.line_of(key, "read")), "the line is in the file");
    }
    assert!(matter.body.is_none_or(|body| text.ends_with(body)));
    Some(Reading {
        values: KEYS.iter().map(|key| matter.values(key).map(|value| value.clone().ok()).collect()).collect(),
        texts: KEYS.iter().map(|key| matter.text(key)).collect(),
        body: matter.body.map(str::to_owned),
    })
}

fn check(input: &[u8]) {
    read(input.to_vec());
    let text = String::from_utf8_lossy(input).replace(['\r', '\0'], "");
    let text = text.trim_start_matches('\u{feff}');
    let clean = read(text.into());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into(), utf16, format!("\n \n{text}").into()] {
        assert_eq!(read(saved), clean);
    }

    // A list that is lost would allow every tool.
    let neighbours: String = text
        .lines()
        .filter(|line| !matches!(line.trim_end(), "---" | "..."))
        .filter(|line| !line.to_lowercase().contains("tools"))
        .flat_map(|line| [line, "\n"])
        .collect();
    for block in [format!("tools: [read]\nother: x\n{neighbours}"), format!("{neighbours}tools: [read]\n")] {
        let found = read(format!("---\n{block}---\n").into()).unwrap().values.swap_remove(0);
        assert!(found.contains(&Some(json!(["read"]))), "{block}");
    }
}
