//! What a prompt asks for, as far as patterns can tell.

use std::sync::LazyLock;

use regex::Regex;

use super::starters;
use crate::pattern::pattern;

#[derive(Debug, PartialEq)]
pub(super) enum Intent {
    Create { path: String, wish: String },
    Replace { old: String, new: String, path: String },
    Delete { path: String },
    Read { path: String },
    Search { query: String },
    Run { command: String },
    RunTests,
    List,
    Explain,
    Unknown,
}

const QUOTED: &str = r#"(`[^`]*`|"[^"]*"|'[^']*'|\S+)"#;

type Reader = fn(&[&str]) -> Option<Intent>;

/// A verb counts only at the start, so that "do not delete a.txt" deletes nothing. `Q` is a word or a quotation.
const FORMS: &[(&str, Reader)] = &[
    (r"(?:replace|change) Q (?:with|to|by) Q in (?:the )?(?:file )?Q", |found| {
        Some(Intent::Replace { old: unquote(found[0]), new: unquote(found[1]), path: path(found[2]) })
    }),
    (r"(?:run|execute) (?:the command )?`([^`]+)`", |found| Some(Intent::Run { command: found[0].to_owned() })),
    (r"run (?:all )?(?:the |my )?(?:unit )?tests?\b", |_| Some(Intent::RunTests)),
    (r"(?:delete|remove) (?:the )?(?:file )?Q\s*$", |found| Some(Intent::Delete { path: path(found[0]) })),
    (r"(?:create|write|make|add|generate) (.*)", |found| create(found[0])),
    (r"(?:search|grep|look|find)(?: for)? (.+)", |found| Some(Intent::Search { query: query(found[0]) })),
    (r"(?:read|show|open|print|cat|explain|what is in) (.+)", |found| Some(Intent::Read { path: file_in(found[0])? })),
    (r"(?:list|ls|(?:show|what|which)\b.*\bfiles)\b", |_| Some(Intent::List)),
    (r"(?:explain|describe|summari[sz]e|what|tell)\b.*\b(?:project|repo|codebase|workspace)", |_| {
        Some(Intent::Explain)
    }),
    (r"read (?:the )?(?:file )?Q\s*$", |found| Some(Intent::Read { path: path(found[0]) })),
];

impl Intent {
    pub fn of(prompt: &str) -> Self {
        static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
            let courtesy = "^(?:(?:please|now|then|can you|could you),? )*";
            FORMS.iter().map(|(form, _)| pattern(&format!("{courtesy}{}", form.replace('Q', QUOTED)))).collect()
        });
        let understood = PATTERNS.iter().zip(FORMS).find_map(|(pattern, (_, read))| {
            let groups: Vec<_> =
                pattern.captures(prompt)?.iter().skip(1).flatten().map(|group| group.as_str()).collect();
            read(&groups)
        });
        understood.unwrap_or(Self::Unknown)
    }
}

fn unquote(text: &str) -> String {
    ['`', '"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text).to_owned()
}

fn path(word: &str) -> String {
    unquote(word.trim_start_matches('@').trim_end_matches(['.', ',', '?', '!', ':', ';']))
}

fn query(text: &str) -> String {
    static QUOTATION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"`[^`]+`|"[^"]+""#));
    path(QUOTATION.find(text).map_or(text.trim(), |quotation| quotation.as_str()))
}

/// The first word or quotation that ends in an extension.
fn file_in(text: &str) -> Option<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(QUOTED));
    WORD.find_iter(text).map(|word| path(word.as_str())).find(|word| {
        let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
        extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    })
}

fn create(wish: &str) -> Option<Intent> {
    let named = wish.split_once(" called ").or_else(|| wish.split_once(" named ")).map(|(_, name)| name);
    let path = named.and_then(file_in).or_else(|| file_in(wish)).or_else(|| {
        let stem = named.and_then(|name| name.split_whitespace().next()).map_or_else(|| "main".to_owned(), path);
        Some(format!("{stem}.{}", starters::extension_named_in(wish)?))
    })?;
    Some(Intent::Create { path, wish: wish.to_lowercase() })
}
