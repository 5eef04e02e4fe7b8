//! The `---` block that may open a Markdown file. Other tools write near-YAML there, such as `globs: *.ts`.

use serde_json::{Map, Value};
use serde_saphyr::Error;
use serde_saphyr::budget::BudgetBreach;

const MAX_ALIAS_GROWTH: usize = 10;

/// The line, where it is known, and the cause.
type YamlError = (Option<usize>, String);

pub(crate) struct FrontMatter<'a> {
    block: &'a str,
    /// The line of the file on which `block` begins.
    first_line: usize,
    fields: Vec<(String, Result<Value, String>, &'a str)>,
    /// What follows the block, or `None` if the block is never closed.
    pub body: Option<&'a str>,
}

/// The room for aliases grows with the text, so that many small texts cannot add up to much more than they are.
pub(crate) fn parse_yaml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_total_scalar_bytes: MAX_ALIAS_GROWTH * text.len() + 64 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: text.len() },
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| (error.location().map(|place| place.line() as usize), cause_of(&error)))
}

fn cause_of(error: &Error) -> String {
    match error {
        Error::AliasError { error, .. } => cause_of(error),
        Error::AliasReplayLimitExceeded { .. } | Error::Budget { breach: BudgetBreach::ScalarBytes { .. }, .. } => {
            "its aliases make it many times its size. Write their values out.".to_owned()
        }
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => "it is nested more than 64 levels deep.".to_owned(),
        other => other.to_string(),
    }
}

impl<'a> FrontMatter<'a> {
    /// `text` has LF line endings.
    pub fn of(text: &'a str) -> Option<Self> {
        let (fence, rest) = text.trim_start().split_once('\n')?;
        if fence.trim_end() != "---" {
            return None;
        }
        let first_line = text[..text.len() - rest.len()].lines().count() + 1;
        let lines = rest.split_inclusive('\n');
        let length = lines.take_while(|line| !matches!(line.trim_end(), "---" | "...")).map(str::len).sum();
        let (block, closing) = rest.split_at(length);
        let body = (!closing.is_empty()).then(|| closing.split_once('\n').map_or("", |(_, body)| body));
        let fields = match parse_yaml::<Map<String, Value>>(block) {
            Ok(fields) => fields.into_iter().map(|(key, value)| (key, Ok(value), "")).collect(),
            Err(_) => split_fields(block).into_iter().filter_map(read_field).collect(),
        };
        Some(Self { block, first_line, fields, body })
    }

    /// Every value that is given for `key`, in any letter case, or why it is not YAML.
    pub fn values(&self, key: &'a str) -> impl Iterator<Item = &Result<Value, String>> {
        self.fields.iter().filter(move |field| field.0.eq_ignore_ascii_case(key)).map(|field| &field.1)
    }

    pub fn has(&self, key: &'a str) -> bool {
        self.values(key).next().is_some()
    }

    /// A value as one line of text. One that is not YAML is taken as it was typed.
    pub fn text(&self, key: &str) -> Option<String> {
        let (_, value, typed) = self.fields.iter().find(|field| field.0.eq_ignore_ascii_case(key))?;
        let text = match value {
            Ok(Value::Null) => return None,
            Ok(Value::String(text)) => text.clone(),
            Ok(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
            Ok(other) if typed.is_empty() => other.to_string(),
            _ => (*typed).to_owned(),
        };
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }

    /// The line of the file on which `word` first stands, at or after `key`.
    pub fn line_of(&self, key: &str, word: &str) -> usize {
        let is_key = |line: &str| line.trim_start_matches([' ', '"', '\'', '{']).to_lowercase().starts_with(key);
        let start = self.block.lines().position(is_key).unwrap_or(0);
        self.first_line + start + self.block.lines().skip(start).position(|line| line.contains(word)).unwrap_or(0)
    }
}

/// Cuts before each line that begins a top-level key, so that one wrong value spoils no other.
fn split_fields(block: &str) -> Vec<&str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let top = block.lines().filter(|line| line.contains(':')).map(indent).min().unwrap_or(0);
    let (mut fields, mut start, mut end) = (Vec::new(), 0, 0);
    for line in block.split_inclusive('\n') {
        if indent(line) <= top && line.contains(':') && !line.trim_start().starts_with(['-', '#']) {
            fields.push(&block[std::mem::replace(&mut start, end)..end]);
        }
        end += line.len();
    }
    fields.push(&block[start..]);
    fields.split_off(1)
}

fn read_field(source: &str) -> Option<(String, Result<Value, String>, &str)> {
    let (key, typed) = source.split_once(':')?;
    let value = parse_yaml::<Map<String, Value>>(&format!("key: {}", typed.replace('\t', "  ")));
    let value = value.map(|mut map| map.remove("key").unwrap_or_default());
    let value = value.map_err(|(_, cause)| cause);
    Some((key.trim().trim_matches(['"', '\'']).to_owned(), value, typed))
}
