//! Text search across the workspace.

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use tokio_util::sync::CancellationToken;

use super::{
    report::{Found, Report, count_of},
    scan::{Hits, Scanner},
    walk::{QueryScope, Skip},
};
use crate::{Error, Masker, Workspace, WorkspacePath, lock, text::endings};

/// Says, of an absolute path, that the file must not be opened.
pub type Withhold = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

/// What to search for, and where.
#[derive(Clone)]
pub struct SearchQuery {
    pub query: String,
    /// `None` means every root.
    pub path: Option<WorkspacePath>,
    pub glob: Option<String>,
    pub is_regex: bool,
    /// Lets a match span lines. A query that holds a line break implies it.
    pub multiline: bool,
    pub context_lines: usize,
    /// Shows each file's count in place of its lines.
    pub files_only: bool,
    pub max_file_bytes: u64,
    pub budget_bytes: usize,
    /// Withheld files are only counted.
    pub withhold: Withhold,
    /// For the lines that have to be cut, since half a secret cannot be recognised afterwards.
    pub masker: Masker,
}

impl SearchQuery {
    /// Searches `text`, which is in no file, and ignores `path` and `glob`.
    pub fn search_in(&self, text: &str) -> Result<String, Error> {
        let (matcher, multiline) = self.matcher()?;
        let Hits { count, lines } = Scanner::new(matcher, multiline, self).scan_text(text.as_bytes());
        if count == 0 {
            return Ok(format!("No matches ({}).\n{}", self.mode(), self.advice()).trim_end().to_owned());
        }
        let fitting = &lines[..lines.floor_char_boundary(self.budget_bytes)];
        let cut = if fitting.len() < lines.len() { "\n[Cut at the output limit. Narrow the query.]" } else { "" };
        let shown = fitting.rsplit_once('\n').map_or("", |(whole_lines, _)| whole_lines);
        Ok(format!("{}\n{shown}{cut}", count_of(count, multiline)))
    }

    /// Also says whether a match may span lines.
    fn matcher(&self) -> Result<(RegexMatcher, bool), Error> {
        let pattern = endings::to_lf(&self.query);
        let multiline = self.multiline || pattern.contains('\n');
        Ok((compile(&pattern, self.is_regex, multiline)?, multiline))
    }

    pub(super) fn mode(&self) -> &'static str {
        if self.is_regex { "regular expression, case-sensitive" } else { "plain text, case-sensitive" }
    }

    /// For a query that found nothing: a line on how it may have been meant, or nothing.
    pub(super) fn advice(&self) -> &'static str {
        const OF_A_REGEX: &[&str] = &["|", ".*", ".+", "(?", "]+", "]*", "\\b", "\\d", "\\s", "\\w", "\\.", "\\("];
        let (query, has) = (&self.query, |sign: &&str| self.query.contains(sign));
        if !self.is_regex && (OF_A_REGEX.iter().any(has) || query.starts_with('^') || query.ends_with('$')) {
            "[The query looks like a regular expression. To use it as one, set is_regex to true.]\n"
        } else if self.is_regex && has(&"\\|") {
            "[In this syntax | means or, and \\| is the character itself.]\n"
        } else if self.is_regex && query.contains(['(', '[', '$']) && !OF_A_REGEX.iter().any(has) {
            "[Brackets and $ are special in a regular expression. To find them, set is_regex to false.]\n"
        } else {
            ""
        }
    }
}

impl Workspace {
    /// Searches every text file that is not ignored. Totals are exact, however little of the result fits the budget.
    pub fn search(&self, query: &SearchQuery, cancel: &CancellationToken) -> Result<Found, Error> {
        let (matcher, multiline) = query.matcher()?;
        let scope = QueryScope::new(self, query.path.as_ref(), query.glob.as_deref())?;
        let report = Mutex::new(Report::new(query.budget_bytes));
        scope.visit(cancel, || {
            let mut scanner = Scanner::new(matcher.clone(), multiline, query);
            let (scope, report) = (&scope, &report);
            move |start, entry: ignore::DirEntry| {
                let path = entry.path();
                let outcome = match entry.file_type() {
                    Some(kind) if kind.is_dir() => return,
                    _ if (query.withhold)(path) => Err(Skip::Withheld),
                    Some(kind) if kind.is_file() => scanner.scan(path),
                    Some(kind) if kind.is_symlink() => Err(Skip::Link),
                    _ => Err(Skip::Special),
                };
                match outcome {
                    Ok(hits) => lock(report).add(start, path, hits),
                    Err(reason) => scope.skip(reason, path),
                }
            }
        })?;
        Ok(lock(&report).finish(&scope, query, multiline))
    }
}

/// The glob for one of ripgrep's file types, such as `py`.
pub fn glob_of_file_type(name: &str) -> Option<String> {
    let types = ignore::types::TypesBuilder::new().add_defaults().definitions();
    types.iter().find(|kind| kind.name() == name).map(|kind| format!("{{{}}}", kind.globs().join(",")))
}

fn compile(pattern: &str, is_regex: bool, multiline: bool) -> Result<RegexMatcher, Error> {
    if pattern.is_empty() {
        return Err(Error::BadRequest("The query is empty. Give the text to search for.".into()));
    }
    let mut builder = RegexMatcherBuilder::new();
    builder.fixed_strings(!is_regex).multi_line(true).line_terminator((!multiline).then_some(b'\n'));
    builder.build(pattern).map_err(|error| {
        Error::BadRequest(match error.kind() {
            ErrorKind::NotAllowed(_) => "The pattern matches a line break. Set multiline to true.".into(),
            _ => {
                let error = error.to_string();
                let cause =
                    error.lines().last().unwrap_or_default().trim_start_matches("error: ").trim_end_matches('.');
                format!(
                    "The pattern is not valid: {cause}. Use ripgrep's syntax, or set is_regex to false for plain text."
                )
            }
        })
    })
}
