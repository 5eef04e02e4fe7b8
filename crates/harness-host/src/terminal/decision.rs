//! What a line that answers a card means.

use harness_protocol::Decision;

const YES: &[&str] =
    &["y", "yes", "yeah", "yep", "yup", "ok", "okay", "sure", "approve", "approved", "go ahead", "do it", "please do"];
const POLITE: &[&str] = &["please", "pls", "thanks", "thank you"];
const NO: &[&str] = &["", "n", "no", "nope", "nah"];

/// `None` if it is unclear, as a yes with a condition is. Words after a no go to the model.
pub fn parse(line: &str, options: usize) -> Option<Decision> {
    let is_gap = |c: char| c.is_whitespace() || ",.:;!".contains(c);
    let line = line.trim();
    if let Some(number) = line.parse::<usize>().ok().filter(|number| (1..=options).contains(number)) {
        return Some(Decision::AllowAlways { option: number - 1, in_project: false });
    }
    let (first, note) = line.split_once(is_gap).unwrap_or((line, ""));
    if NO.contains(&first.to_lowercase().as_str()) {
        return Some(Decision::Reject { note: Some(note.trim_start().to_owned()) });
    }
    let words: String =
        line.split(is_gap).filter(|word| !word.is_empty()).map(|word| word.to_lowercase() + " ").collect();
    let (mut rest, mut has_yes) = (words.as_str(), false);
    while !rest.is_empty() {
        let after = |phrases: &[&str]| phrases.iter().find_map(|phrase| rest.strip_prefix(phrase)?.strip_prefix(' '));
        has_yes |= after(YES).is_some();
        rest = after(YES).or(after(POLITE))?;
    }
    has_yes.then_some(Decision::Approve)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_yes_approves() {
        for line in ["y", "Y\r\n", " yes ", "yes please", "Yes, please!", "yes.", "OK", "ok, go ahead. Thanks"] {
            assert_eq!(parse(line, 2), Some(Decision::Approve), "{line}");
        }
        for line in
            ["yes, but use tabs", "yes no", "yes?", "yesterday", "please", "y 2", "0", "3", "2 rows", "do it later"]
        {
            assert_eq!(parse(line, 2), None, "{line}");
        }
        for (line, note) in [("", ""), ("N", ""), ("no.", ""), ("No, use ./Tabs", "use ./Tabs"), ("n ../a.", "../a.")] {
            assert_eq!(parse(line, 2), Some(Decision::Reject { note: Some(note.to_owned()) }), "{line}");
        }
        assert_eq!(parse("2\n", 2), Some(Decision::AllowAlways { option: 1, in_project: false }));
    }
}
