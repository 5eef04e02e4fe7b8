//! Rewrites the absolute paths in the user's own rules after a move, and leaves the rest of the file as it is.

use std::path::{MAIN_SEPARATOR, Path};

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::error::Result;
use crate::home::write_private;
use crate::jsonc;
use crate::log::Move;

/// What can stand beside a path in a command.
const DELIMITERS: &str = " \t\n\"'=:;&|<>()";

pub(super) fn relocate(file: &Path, moved: &Move) -> Result<()> {
    // A file that cannot be read is reported when a task needs its rules.
    let Ok(Some(text)) = jsonc::read_text(file) else { return Ok(()) };
    let (mut scanner, mut previous) = (Scanner::new(&text, &ScannerOptions::default()), String::new());
    let (mut rewritten, mut copied) = (String::new(), 0);
    while let Ok(Some(token)) = scanner.scan() {
        let Token::String(value) = token else { continue };
        let new = relocate_text(&value, moved, previous == "path");
        if new != value {
            rewritten += &text[std::mem::replace(&mut copied, scanner.token_end())..scanner.token_start()];
            rewritten += &serde_json::json!(new).to_string();
        }
        previous = value.into_owned();
    }
    if copied == 0 { Ok(()) } else { write_private(file, (rewritten + &text[copied..]).as_bytes()) }
}

fn relocate_text(text: &str, moved: &Move, is_pattern: bool) -> String {
    let spell = |path: &Path| match path.to_string_lossy() {
        path if is_pattern => globset::escape(&path.replace(MAIN_SEPARATOR, "/")),
        path => path.into_owned(),
    };
    let mut roots: Vec<_> = moved.0.iter().map(|moved| (spell(&moved.from), spell(&moved.to))).collect();
    roots.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
    let is_delimiter = |letter: char| !is_pattern && DELIMITERS.contains(letter);
    let ends_name = |rest: &&str| rest.chars().next().is_none_or(|it| std::path::is_separator(it) || is_delimiter(it));
    let (mut done, mut rest) = (String::new(), text);
    while let Some(letter) = rest.chars().next() {
        let found = roots.iter().find_map(|(from, to)| Some((to, rest.strip_prefix(from.as_str()).filter(ends_name)?)));
        if let Some((to, after)) = found.filter(|_| done.chars().next_back().is_none_or(is_delimiter)) {
            done += to;
            rest = after;
        } else {
            done.push(letter);
            rest = &rest[letter.len_utf8()..];
        }
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::Moved;

    #[test]
    fn only_whole_paths_under_the_old_root_change() {
        let moved = Move(vec![Moved { from: "/a/app".into(), to: "/b/[x]".into() }]);
        for (text, is_pattern, expected) in [
            ("/a/app/src/**", true, "/b/[[]x[]]/src/**"),
            ("/a/app two/src", true, "/a/app two/src"),
            ("/a/apple", true, "/a/apple"),
            ("/old/a/app/x", false, "/old/a/app/x"),
            ("make -C /a/app OUT='/a/app/out' /a/app2", false, "make -C /b/[x] OUT='/b/[x]/out' /a/app2"),
        ] {
            assert_eq!(relocate_text(text, &moved, is_pattern), expected);
        }
    }
}
