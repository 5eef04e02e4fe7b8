//! Secrets that show what they are: credentials in URLs, well-known tokens and private keys.
//!
//! The scans are written by hand because compiling a pattern would hold up the first request. Each is linear.

use std::ops::Range;

use memchr::memmem;

/// Each token's prefix, and the fewest characters that follow it.
#[rustfmt::skip]
const TOKENS: &[(&str, usize)] = &[
    ("ghp_", 20), ("gho_", 20), ("ghu_", 20), ("ghs_", 20), ("ghr_", 20), ("github_pat_", 20),
    ("glpat-", 20), ("glrt-", 20), ("gldt-", 20), ("glptt-", 20), ("gsk_", 30),
    ("sk-", 20), ("sk_live_", 16), ("sk_test_", 16), ("rk_live_", 16), ("rk_test_", 16), ("whsec_", 24),
    ("xoxb-", 16), ("xoxp-", 16), ("xoxa-", 16), ("xoxr-", 16), ("xoxs-", 16), ("xapp-", 16), ("xai-", 40),
    ("AKIA", 16), ("ASIA", 16), ("AIza", 30), ("ya29.", 30), ("GOCSPX-", 20), ("AGE-SECRET-KEY-", 40),
    ("npm_", 36), ("pypi-", 50), ("hf_", 30), ("hvs.", 24), ("dop_v1_", 40), ("dckr_pat_", 20),
    ("shpat_", 32), ("shpss_", 32), ("SG.", 60), ("eyJ", 30),
];
/// Values that stand for a secret, or that every development setup has.
const STAND_INS: &str = "password passwd pass pwd pw secret token key apikey user username admin root guest test \
    testing default example sample dummy changeme changeit placeholder redacted todo none null true false foo bar \
    baz postgres postgresql mysql redis mongo rabbitmq development production localhost required optional enabled \
    disabled undefined string oauth basic x my your the a api access personal auth db github gitlab change me here";
const URL_PARAMETERS: &[&str] =
    &["token", "access_token", "private_token", "api_key", "apikey", "password", "client_secret", "sig"];

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    in_urls(text, &mut found);
    tokens(text, &mut found);
    private_keys(text, &mut found);
    found
}

/// Whether more text could make a token of `word`.
pub(super) fn may_begin_token(word: &str) -> bool {
    TOKENS.iter().any(|(prefix, _)| word.starts_with(prefix))
}

/// Such as `${TOKEN}`, `<password>`, `your-api-key` or `xxxx`.
pub(super) fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b':')
            || name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    };
    let is_enclosed =
        |(open, close)| value.trim_start_matches(['$', '#', '%']).starts_with(open) && value.ends_with(close);
    let is_listed = |word: &str| STAND_INS.split_whitespace().any(|listed| listed.eq_ignore_ascii_case(word));
    value.strip_prefix(['$', '%']).is_some_and(|name| is_variable(name.trim_end_matches('%')))
        || [('{', '}'), ('<', '>'), ('[', ']'), ('(', ')')].into_iter().any(is_enclosed)
        || ["${", "$(", "{{", "%("].iter().any(|start| value.starts_with(start))
        || value.chars().all(|c| "xX*.…-_0".contains(c))
        || value.split(['-', '_', ' ']).all(is_listed)
        || value.get(..5).is_some_and(|start| ["your-", "your_"].iter().any(|it| start.eq_ignore_ascii_case(it)))
}

/// Whether it has a long run of letters and digits that no name would have.
pub(super) fn looks_random(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let pairs = || run.as_bytes().windows(2);
        let digit_changes = pairs().filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
        let case_changes = pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
        run.len() >= 8 && (digit_changes >= 3 || (run.len() >= 16 && (digit_changes + case_changes) * 5 >= run.len()))
    })
}

/// A letter that belongs to an escape, such as the `n` of `\n`, is not part of the next word.
pub(super) fn starts_word(bytes: &[u8], at: usize) -> bool {
    match bytes[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

pub(super) fn in_urls(text: &str, found: &mut Vec<Range<usize>>) {
    let ends_url = |c: char| c.is_whitespace() || "\"'`\\".contains(c);
    let mut parameters_seen_to = 0;
    for start in memmem::find_iter(text.as_bytes(), "://").map(|at| at + 3) {
        let rest = &text[start..];
        let authority = &rest[..rest.find(|c| ends_url(c) || c == '/').unwrap_or(rest.len())];
        if let Some((user_info, _)) = authority.rsplit_once('@') {
            let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
            let is_host_and_port = password
                .split([',', '?', ';'])
                .next()
                .is_some_and(|port| port.len() < password.len() && port.parse::<u16>().is_ok());
            if !is_stand_in(password) && password != user && !is_host_and_port {
                found.push(start + user.len() + 1..start + user_info.len());
            }
            // Some services take the token in place of the name.
            let is_token = looks_random(user) || (password.is_empty() && user.contains(|c: char| c.is_ascii_digit()));
            if user.len() >= 16 && is_token && !is_stand_in(user) && !user.contains(['?', ',', '.']) {
                found.push(start..start + user.len());
            }
        }
        if start < parameters_seen_to {
            continue;
        }
        let url = &rest[..rest.find(|c| ends_url(c) || "<>()".contains(c)).unwrap_or(rest.len())];
        parameters_seen_to = start + url.len();
        let mut end = start;
        for piece in url.split(['?', '&', ';', '#']) {
            end += piece.len();
            if let Some((name, value)) = piece.split_once('=')
                // A plain `key` is often a name, so it counts only with capitals in its value.
                && (URL_PARAMETERS.iter().any(|known| known.eq_ignore_ascii_case(name))
                    || name == "key" && value.contains(char::is_uppercase))
                && value.len() >= 8
                && value.contains(|c: char| c.is_ascii_digit())
                && !is_stand_in(value)
            {
                found.push(end - value.len()..end);
            }
            end += 1;
        }
    }
}

fn tokens(text: &str, found: &mut Vec<Range<usize>>) {
    /// For each pair of bytes, whether a prefix starts with it.
    static BEGINNINGS: [u128; 128] = {
        let (mut table, mut index) = ([0; 128], 0);
        while index < TOKENS.len() {
            let prefix = TOKENS[index].0.as_bytes();
            table[prefix[0] as usize] |= 1 << prefix[1];
            index += 1;
        }
        table
    };
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at + 1 < bytes.len() {
        let may_begin = BEGINNINGS[usize::from(bytes[at] & 127)] >> (bytes[at + 1] & 127) & 1 == 1;
        let token = (may_begin && starts_word(bytes, at))
            .then(|| TOKENS.iter().find(|(prefix, _)| bytes[at..].starts_with(prefix.as_bytes())));
        let Some(Some(&(prefix, shortest))) = token else {
            at += 1;
            continue;
        };
        let has_dots = prefix == "eyJ" || prefix.ends_with('.');
        let rest = &text[at + prefix.len()..];
        let length =
            rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '-' || (has_dots && c == '.')));
        let body = rest[..length.unwrap_or(rest.len())].trim_end_matches('.');
        let end = at + prefix.len() + body.len();
        if body.len() >= shortest && is_token_body(prefix, body) {
            found.push(at..end);
        }
        at = end;
    }
}

fn is_token_body(prefix: &str, body: &str) -> bool {
    match prefix {
        "eyJ" => body.split('.').count() == 3 && body.contains(".eyJ"),
        "AKIA" | "ASIA" => {
            body.len() == 16
                && body.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
                && !body.ends_with("EXAMPLE")
                && !is_stand_in(body)
        }
        // Names in code start so too, and they are made of short words.
        "sk-" | "npm_" | "hf_" | "pypi-" | "xai-" | "SG." | "hvs." => {
            !is_stand_in(body) && (looks_random(body) || body.split(['-', '_', '.']).any(|run| run.len() >= 20))
        }
        _ => !is_stand_in(body),
    }
}

/// Each line of a key is a secret by itself, so that masking keeps the line numbers.
fn private_keys(text: &str, found: &mut Vec<Range<usize>>) {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let mut at = 0;
    for header in memmem::find_iter(text.as_bytes(), "PRIVATE KEY") {
        let is_opening = || text[text.floor_char_boundary(header.saturating_sub(24))..header].contains("-BEGIN ");
        if header < at || !is_opening() {
            continue;
        }
        let (mut last_line_end, mut lines) = (header, 0);
        at = header + "PRIVATE KEY".len();
        // Quotes, escapes, line numbers and the headers of an encrypted key may stand between the lines.
        while let Some(gap) = text[at..].find(is_base64).filter(|gap| at + gap - last_line_end < 120) {
            let start = at + gap + usize::from(text[..at + gap].ends_with('\\'));
            at = text[start..].find(|c| !is_base64(c)).map_or(text.len(), |length| start + length);
            if text[start..at] == *"END" {
                break;
            }
            let is_last = lines > 0 && text.as_bytes()[at..].iter().take(16).any(|&byte| byte == b'-');
            if at - start >= 40 || (is_last && at - start >= 8) {
                found.push(start..at);
                (last_line_end, lines) = (at, lines + 1);
            }
        }
    }
}
