//! Picks the secret values out of a secret file, and leaves ordinary ones such as `dev`, ports and host names.
//!
//! One lenient reader takes dotenv, shell, INI, TOML, YAML and JSON, since a half-edited file holds secrets too.

use std::collections::HashSet;

use super::shapes::{self, is_stand_in, looks_random};

const SHORTEST: usize = 6;
/// A name with one of these in it holds a secret.
const SECRET_PARTS: &[&str] = &["password", "passwd", "passphrase", "secret", "token", "credential", "apikey"];
const SECRET_WORDS: &[&str] = &["pass", "pwd", "pw", "pin"];
/// These often hold a secret, but also settings such as `SORT_KEY=created_at`.
const DOUBTFUL_WORDS: &[&str] = &["key", "keys", "auth", "salt", "pepper", "signature", "cookie", "pat", "private"];
const KEY_KINDS: &[&str] = &["api", "access", "private", "signing", "encryption", "master", "license", "app"];
/// A name that ends so describes something, as `TOKEN_URL` does.
const ORDINARY_ENDINGS: &str = "id ids arn name names user username login email host hostname domain server port url \
    uri endpoint path file dir folder region zone bucket version model type mode env level driver provider method \
    algorithm header prefix length ttl timeout expiry expiration lifetime enabled image tag branch sha commit lineage \
    database db project issuer audience scope scopes at date time description";

pub(super) fn of(file_name: &str, text: &str) -> Vec<String> {
    let mut found: Vec<_> = shapes::find(text).into_iter().map(|range| text[range].to_owned()).collect();
    let pairs = pairs(&file_name.to_ascii_lowercase(), text);
    let pairs: Vec<_> = pairs.into_iter().map(|(name, value)| (ValueKind::of(name), value)).collect();
    // A password that is also the name of the user or the database is all over the project.
    let names: HashSet<_> = pairs.iter().filter(|(kind, _)| *kind == ValueKind::Ordinary).map(|(_, it)| *it).collect();
    for &(kind, value) in &pairs {
        if value.contains("://") {
            let parts = value.split(['/', '?', '&', '=']).skip(3);
            found.extend(parts.filter(|part| part.len() >= 20 && looks_random(part)).map(str::to_owned));
        } else if value.contains("-----BEGIN") {
            continue;
        } else if kind.holds_secret(value) && (!names.contains(value) || looks_random(value)) {
            found.push(value.to_owned());
            found.extend(value.strip_prefix("Bearer ").map(str::to_owned));
        }
    }
    with_spellings(found)
}

/// The credentials in a file that is not secret as a whole.
pub(super) fn in_urls(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    shapes::in_urls(text, &mut found);
    with_spellings(found.into_iter().map(|range| text[range].to_owned()).collect())
}

/// A program prints a value with its escapes resolved, or with those of JSON or a URL.
fn with_spellings(values: Vec<String>) -> Vec<String> {
    let spellings = values.into_iter().flat_map(|written| {
        let plain = written.replace("\\\"", "\"").replace("\\/", "/").replace("\\$", "$").replace("\\\\", "\\");
        let in_json = plain.replace('\\', "\\\\").replace('"', "\\\"");
        let decoded = percent_encoding::percent_decode_str(&plain).decode_utf8_lossy().into_owned();
        let in_url = percent_encoding::utf8_percent_encode(&plain, ESCAPED_IN_URLS).to_string();
        [written, plain, in_json, decoded, in_url]
    });
    spellings.filter(|value| value.len() >= SHORTEST && !value.contains('\n')).collect()
}

const ESCAPED_IN_URLS: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
enum ValueKind {
    Secret,
    Doubtful,
    /// It has a secret's word and an ordinary ending, as `PASSWORD_DB` and `TOKEN_TYPE` do.
    Described,
    Unknown,
    Ordinary,
}

impl ValueKind {
    fn of(name: &str) -> Self {
        let mut spaced = String::new();
        for (before, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
            spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
            spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        }
        let words: Vec<_> = spaced.split_whitespace().collect();
        let has = |listed: &[&str]| words.iter().any(|word| listed.contains(word));
        let is_described = words.last().is_some_and(|last| ORDINARY_ENDINGS.split_whitespace().any(|it| it == *last));
        let is_described = is_described && !spaced.ends_with("secret id");
        let has_secret_word = SECRET_PARTS.iter().any(|part| spaced.contains(part)) || has(SECRET_WORDS);
        if is_described && (has_secret_word || has(&["auth"])) {
            Self::Described
        } else if is_described || has(&["max", "min", "limit"]) {
            Self::Ordinary
        } else if has_secret_word || (has(&["key"]) && has(KEY_KINDS)) {
            Self::Secret
        } else if has(&["public", "publishable"]) {
            Self::Ordinary
        } else if has(DOUBTFUL_WORDS) {
            Self::Doubtful
        } else {
            Self::Unknown
        }
    }

    fn holds_secret(self, value: &str) -> bool {
        let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) && !looks_random(value);
        let is_mixed = value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
        let is_word = !value.contains([' ', ',']);
        // Host names, versions, dates and lower-case names such as `app-eu-west-1` are settings.
        let is_setting = value.contains(['.', ':', '/']) || !value.contains(char::is_uppercase);
        let is_address = value.contains(['.', ':']) && !value.contains(char::is_uppercase);
        !is_path
            && !is_stand_in(value)
            && match self {
                Self::Secret => true,
                Self::Doubtful => (is_mixed && value.len() >= 8) || value.len() >= 20,
                Self::Described => is_mixed && !is_setting && value.len() >= 12,
                Self::Unknown => {
                    value.len() >= 12 && is_word && !is_address && (looks_random(value) || (is_mixed && !is_setting))
                }
                Self::Ordinary => false,
            }
    }
}

/// Each value with the name that it is given. A line that stands alone has the name of what it continues.
fn pairs<'a>(file_name: &str, text: &'a str) -> Vec<(&'a str, &'a str)> {
    if file_name.contains("netrc") {
        let words: Vec<_> = text.split_whitespace().collect();
        let named = words.windows(2).filter(|pair| ["login", "password"].contains(&pair[0]));
        return named.map(|pair| (pair[0], pair[1].trim_matches('"'))).collect();
    }
    if file_name.contains("pgpass") || file_name.contains("htpasswd") {
        return text.lines().filter_map(|line| Some(("password", line.trim().rsplit_once(':')?.1))).collect();
    }
    let mut pairs = Vec::new();
    let mut open_name = if text.trim().contains('\n') { "" } else { "key" };
    let mut in_armour = false;
    for line in text.lines().map(str::trim) {
        // `shapes` finds private keys, and certificates are public.
        let was_in_armour = in_armour;
        in_armour = (in_armour || line.contains("-----BEGIN")) && !line.contains("-----END");
        if was_in_armour || in_armour {
            continue;
        }
        let is_comment = line.starts_with(['#', ';']);
        let line = line.trim_start_matches(['#', ';', ' ']).trim_start_matches("- ").trim_start_matches("export ");
        if line.starts_with(['{', '[', '"']) {
            quoted_pairs(line, &mut open_name, &mut pairs);
            continue;
        }
        let is_base64 = line.trim_end_matches('=').bytes().all(|it| it.is_ascii_alphanumeric() || b"+/".contains(&it))
            && looks_random(line);
        let separator = line.find('=').into_iter().chain(line.find(": ")).min();
        match separator.or(line.strip_suffix(':').map(str::len)).filter(|_| !is_base64) {
            Some(at) => {
                let (name, rest) = (line[..at].trim(), line[at + 1..].trim());
                let (value, is_open) = unquoted(rest);
                open_name = if is_open { name } else { "" };
                pairs.push((name, value));
                if value.contains(['{', '[']) {
                    quoted_pairs(rest.trim_matches('\''), &mut { name }, &mut pairs);
                }
                // A connection string, an inline table, or several assignments on one line.
                let inner = rest.split([';', ',', '{', '}']).filter_map(|part| part.split_once(['=', ':']));
                let inner = inner.filter(|(name, _)| ValueKind::of(name) == ValueKind::Secret && !rest.contains("://"));
                pairs.extend(inner.map(|(name, value)| (name, value.trim().trim_matches(['"', '\'']))));
            }
            None if !is_comment => pairs.push((open_name, line.trim_matches(['"', '\'', ',']))),
            None => {}
        }
    }
    pairs
}

/// The value without its quotes or its comment, and whether it goes on in the next line.
fn unquoted(written: &str) -> (&str, bool) {
    match written.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => {
            let end = closing(&written[1..], quote);
            (&written[1..end.map_or(written.len(), |end| end + 1)], end.is_none())
        }
        _ => {
            let value = written.split(" #").next().unwrap_or_default().split("\t#").next().unwrap_or_default().trim();
            (value, value.len() <= 2 && (value.is_empty() || value.starts_with(['|', '>', '['])))
        }
    }
}

fn closing(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|c| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped && quote == '"';
        closes
    })
}

/// Reads JSON, in which a string before a colon names the strings that follow.
fn quoted_pairs<'a>(mut rest: &'a str, name: &mut &'a str, pairs: &mut Vec<(&'a str, &'a str)>) {
    while let Some((_, opened)) = rest.split_once('"')
        && let Some(end) = closing(opened, '"')
    {
        let string = &opened[..end];
        rest = opened[end + 1..].trim_start();
        if !rest.starts_with([':', '=']) {
            pairs.push((name, string));
        } else if string != "value" || ValueKind::of(name) != ValueKind::Secret {
            // Terraform writes `"password": {"value": …}`.
            *name = string;
        }
    }
}
