//! Expands braces, `~` and globs as bash would.

use std::path::Path;

use super::{
    disk::BoundedDisk,
    lex::{Token, Value},
};

const MAX_ALTERNATIVES: usize = 64;
const MAX_PATTERN_LETTERS: usize = 1024;

type Letters = Vec<(char, bool)>;

/// An argument as the program would receive it.
#[derive(Debug, Clone, Default)]
pub struct Word {
    pub text: String,
    pub value: Value,
    /// It is a match of a glob. The order of matches depends on the locale.
    pub globbed: bool,
}

impl Word {
    pub fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn is_literal(&self) -> bool {
        self.value == Value::Known && !self.globbed
    }
}

/// Expands braces and `~`.
pub fn spell_out(token: &Token) -> Vec<Token> {
    let mut value = token.value;
    let mut pending = vec![token.letters.clone()];
    let mut done = Vec::new();
    while let Some(letters) = pending.pop() {
        let has_braces = letters.iter().skip_while(|it| **it != ('{', false)).any(|it| *it == ('}', false));
        let has_list =
            has_braces && (letters.contains(&(',', false)) || letters.windows(2).any(|it| it == [('.', false); 2]));
        let has_room = letters.len() <= MAX_PATTERN_LETTERS && done.len() + pending.len() < MAX_ALTERNATIVES;
        match (has_list && has_room).then(|| alternatives(&letters)).flatten() {
            Some(alternatives) => pending.extend(alternatives.into_iter().rev()),
            None => {
                // bash drops an alternative that is empty.
                if has_list || letters.is_empty() && !token.letters.is_empty() {
                    value = Value::Unknown;
                }
                done.push(letters);
            }
        }
    }
    done.into_iter().map(|letters| with_home(Token { letters, value })).collect()
}

/// Expands the first `{a,b}`, unless it is nested.
fn alternatives(letters: &[(char, bool)]) -> Option<Vec<Letters>> {
    let open = letters.iter().position(|it| *it == ('{', false))?;
    let close = open + letters[open..].iter().position(|it| *it == ('}', false))?;
    let inside = &letters[open + 1..close];
    let join = |choice| [&letters[..open], choice, &letters[close + 1..]].concat();
    (inside.contains(&(',', false)) && !inside.contains(&('{', false)))
        .then(|| inside.split(|it| *it == (',', false)).map(join).collect())
}

fn with_home(mut token: Token) -> Token {
    if token.letters.first() == Some(&('~', false)) {
        match std::env::home_dir().filter(|_| matches!(token.letters.get(1), None | Some(('/', _)))) {
            Some(home) => drop(token.letters.splice(..1, home.to_string_lossy().chars().map(|it| (it, true)))),
            None => token.value = Value::Unknown,
        }
    } else if token.letters.windows(2).any(|pair| matches!(pair, [('=' | ':', false), ('~', false)])) {
        token.value = Value::Unknown;
    }
    token
}

/// Expands a glob. One that looks outside the workspace, or that cannot be followed exactly, gives unknown words.
pub fn glob(token: &Token, cwd: Option<&Path>, disk: &BoundedDisk) -> Vec<Word> {
    let unexpanded = |value| vec![Word { text: token.text(), value, globbed: false }];
    if !is_pattern(&token.letters) {
        return unexpanded(token.value);
    }
    if token.value != Value::Known || token.letters.len() > MAX_PATTERN_LETTERS {
        return unexpanded(Value::Unknown);
    }
    let mut exact = !has_class(&token.letters);
    let mut found = vec![String::new()];
    for (index, piece) in token.letters.split(|(letter, _)| *letter == '/').enumerate() {
        let mut longer = Vec::new();
        for start in found {
            let start = if index == 0 { start } else { start + "/" };
            if !is_pattern(piece) {
                longer.push(start.chars().chain(piece.iter().map(|(letter, _)| *letter)).collect());
                continue;
            }
            let Some(place) = disk.locate(cwd, &start) else { return unexpanded(Value::Unknown) };
            let Some(names) = disk.names_in(&place.real) else { return unexpanded(Value::Unknown) };
            exact &= disk.is_inside(&place.real);
            let sees_hidden = matches!(piece.first(), Some(('.', _)));
            // Before version 5.2, bash lets `.*` match the parent folder.
            for name in names.iter().map(String::as_str).chain([".."]) {
                // What `?` takes of a non-ASCII name depends on the locale.
                exact &= name.is_ascii() || !piece.contains(&('?', false));
                if (sees_hidden || !name.starts_with('.')) && matches(piece, name) {
                    longer.push(format!("{start}{name}"));
                }
            }
        }
        found = longer;
    }
    found.retain(|path| cwd.unwrap_or(Path::new("")).join(path).symlink_metadata().is_ok());
    found.sort();
    // A file's name could pass for an option.
    let value = if exact && !found.iter().any(|path| path.starts_with('-')) { Value::Known } else { Value::Unknown };
    if found.is_empty() {
        unexpanded(value)
    } else {
        found.into_iter().map(|text| Word { text, value, globbed: true }).collect()
    }
}

fn has_class(letters: &[(char, bool)]) -> bool {
    letters.iter().skip_while(|it| **it != ('[', false)).any(|(letter, _)| *letter == ']')
}

fn is_pattern(letters: &[(char, bool)]) -> bool {
    letters.iter().any(|it| matches!(it, ('*' | '?', false))) || has_class(letters)
}

/// Whether `name` matches a pattern of `*` and `?`.
pub fn matches_wildcards(pattern: &str, name: &str) -> bool {
    matches(&pattern.chars().map(|letter| (letter, false)).collect::<Letters>(), name)
}

/// A class such as `[a-z]` is taken to match any one character.
fn matches(mut pattern: &[(char, bool)], name: &str) -> bool {
    let mut name = name.chars();
    let mut after_star = None;
    loop {
        if let [('*', false), rest @ ..] = pattern {
            pattern = rest;
            after_star = Some((rest, name.clone()));
            continue;
        }
        let Some(letter) = name.next() else { return pattern.is_empty() };
        let taken = match pattern {
            [('[', false), ..] if has_class(pattern) => pattern.iter().position(|it| it.0 == ']').map(|end| end + 1),
            [first, ..] if *first == ('?', false) || first.0 == letter => Some(1),
            _ => None,
        };
        match (taken, &mut after_star) {
            (Some(taken), _) => pattern = &pattern[taken..],
            (None, Some((rest, resume))) => {
                resume.next();
                (pattern, name) = (rest, resume.clone());
            }
            (None, None) => return false,
        }
    }
}
