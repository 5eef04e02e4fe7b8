//! The one set of rules for which files a walk sees.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
};

use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkBuilder, WalkState};
use tokio_util::sync::CancellationToken;

use crate::{Error, Workspace, WorkspacePath, lock};

const MAX_NAMED_SKIPS: usize = 3;

/// Sees dotfiles but not `.git`, honours ignore files with or without a repository, and follows no link. It stays out
/// of the folders in `elsewhere`. `root` is the project's folder, at or above `start`.
pub(crate) fn walker(
    root: &Path,
    start: &Path,
    elsewhere: &[&Path],
    left_out: impl Fn(&Path) + Send + Sync + 'static,
) -> WalkBuilder {
    let nested: Vec<PathBuf> =
        elsewhere.iter().filter(|other| **other != start && other.starts_with(start)).map(Into::into).collect();
    let mut builder = crate::guarded_walk(
        start,
        move |entry| entry.file_name() != ".git" && !nested.iter().any(|other| other == entry.path()),
        left_out,
    );
    crate::ignore_files::inherit(&mut builder, root, start);
    builder.hidden(false).current_dir(start);
    builder
}

/// The part of the workspace that a query covers.
pub(super) struct QueryScope<'a> {
    workspace: &'a Workspace,
    pub starts: Vec<&'a Path>,
    /// The starts, which have walks of their own, and the hidden places.
    elsewhere: Vec<&'a Path>,
    glob: Option<Glob>,
    /// Where the glob's literal start may lead, and whether the walk came by there.
    named: Vec<(PathBuf, AtomicBool)>,
    skipped: Mutex<BTreeMap<Skip, (usize, Vec<PathBuf>)>>,
}

/// Why a file was passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Skip {
    Withheld,
    TooLarge,
    Unreadable,
    Binary,
    Link,
    Special,
    IgnoreFile,
}

impl<'a> QueryScope<'a> {
    pub fn new(workspace: &'a Workspace, path: Option<&'a WorkspacePath>, glob: Option<&str>) -> Result<Self, Error> {
        let starts: Vec<_> = match path {
            Some(path) if path.absolute().symlink_metadata().is_err() => return Err(workspace.not_found(path)),
            Some(path) => vec![path.absolute()],
            None => workspace.roots().iter().map(PathBuf::as_path).collect(),
        };
        let glob = glob.filter(|glob| !glob.is_empty()).map(Glob::new).transpose()?;
        let hidden = path.iter().flat_map(|path| &path.hidden).map(PathBuf::as_path);
        let elsewhere = starts.iter().copied().chain(hidden).collect();
        let mut named = Vec::new();
        if let Some((literal, _)) = glob.as_ref().and_then(Glob::split_at_wildcard) {
            for &start in &starts {
                let bases = [start].into_iter().chain(workspace.root_of(start).map(PathBuf::as_path));
                let places = bases.map(|base| base.join(literal)).filter(|place| place.starts_with(start));
                named.extend(places.map(|place| (place, AtomicBool::new(false))));
            }
        }
        Ok(Self { workspace, starts, elsewhere, glob, named, skipped: Mutex::default() })
    }

    /// Visits, in parallel, each entry that passes the glob. Each thread makes its own visitor, which is also told the
    /// index of the start that the entry is under.
    pub fn visit<V>(&self, cancel: &CancellationToken, visitor: impl Fn() -> V) -> Result<(), Error>
    where
        V: FnMut(usize, DirEntry) + Send,
    {
        for (index, start) in self.starts.iter().enumerate() {
            let (sender, left_out) = mpsc::channel();
            let root = self.workspace.root_of(start).map_or(*start, PathBuf::as_path);
            walker(root, start, &self.elsewhere, move |folder| drop(sender.send(folder.to_owned())))
                .build_parallel()
                .run(|| {
                    let mut visit = visitor();
                    // A child has its own lock, so the threads do not contend for one.
                    let cancel = cancel.child_token();
                    Box::new(move |entry| {
                        for (place, is_seen) in &self.named {
                            if entry.as_ref().is_ok_and(|entry| entry.path() == place) {
                                is_seen.store(true, Ordering::Relaxed);
                            }
                        }
                        match entry {
                            Ok(entry) if self.admits(start, &entry) => visit(index, entry),
                            Err(error) if error.is_io() => {
                                self.skip(Skip::Unreadable, failed_path(&error).unwrap_or(start))
                            }
                            _ => {}
                        }
                        if cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
                    })
                });
            left_out.try_iter().for_each(|folder| self.skip(Skip::IgnoreFile, &folder));
        }
        if cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn skip(&self, reason: Skip, path: &Path) {
        let mut skipped = lock(&self.skipped);
        let (count, named) = skipped.entry(reason).or_default();
        *count += 1;
        // The names of withheld files are private, and binary files are too common to list.
        if !matches!(reason, Skip::Withheld | Skip::Binary) {
            named.push(path.into());
            named.sort();
            named.truncate(MAX_NAMED_SKIPS);
        }
    }

    /// A line that says what was skipped, or nothing.
    pub fn skipped(&self) -> String {
        let describe = |(reason, (count, named)): (&Skip, &(usize, Vec<PathBuf>))| {
            let reason = match reason {
                Skip::Withheld => "secret or denied",
                Skip::TooLarge => "over the size limit",
                Skip::Unreadable => "unreadable",
                Skip::Binary => "binary",
                Skip::Link => "linked",
                Skip::Special => "pipe or device",
                Skip::IgnoreFile => "with an ignore file that is too large or not a regular file",
            };
            let names: Vec<_> = named.iter().map(|path| self.show(path)).collect();
            let more = if *count > names.len() { ", …" } else { "" };
            if names.is_empty() {
                format!("{count} {reason}")
            } else {
                format!("{count} {reason} ({}{more})", names.join(", "))
            }
        };
        let parts: Vec<_> = lock(&self.skipped).iter().map(describe).collect();
        if parts.is_empty() { String::new() } else { format!("[skipped: {}]\n", parts.join("; ")) }
    }

    /// For a query that reached no file: a line on what its glob may have been meant to be, or nothing.
    pub fn glob_advice(&self) -> String {
        let Some(glob @ Glob { written, by_name, .. }) = &self.glob else { return String::new() };
        if let Some((place, (_, rest))) = self.ignored_place().zip(glob.split_at_wildcard()) {
            let glob = if rest.is_empty() { "no glob".to_owned() } else { format!("{rest} as glob") };
            format!("[{} is ignored. To look there, give it as path, with {glob}]\n", self.show(place))
        } else if written.contains('[') && !written.contains("[[]") {
            let escape = |c| if matches!(c, '[' | ']') { format!("[{c}]") } else { c.into() };
            let escaped: String = written.chars().map(escape).collect();
            format!("[Brackets in a glob match one character. For a name with brackets, use {escaped}]\n")
        } else if !by_name && !written.contains("**") && !written.starts_with('!') {
            let deep = written.trim_start_matches("./").trim_start_matches('/').replace("/*", "/**/*");
            format!(
                "[A glob with a slash starts at the top, and * stays in one folder. For any depth, use **/{deep}]\n"
            )
        } else if written.contains([',', '|']) && !written.contains('{') {
            "[For several globs, use braces, as in *.{ts,tsx}]\n".to_owned()
        } else {
            String::new()
        }
    }

    /// What the glob names, if that exists and only an ignore rule can have kept the walk from it.
    fn ignored_place(&self) -> Option<&Path> {
        let is_in_reach = |place: &&Path| {
            place.ancestors().take_while(|above| !self.starts.contains(above)).all(|above| {
                !self.elsewhere.contains(&above) && above.symlink_metadata().is_ok_and(|found| !found.is_symlink())
            })
        };
        let unseen = self.named.iter().filter(|(_, is_seen)| !is_seen.load(Ordering::Relaxed));
        unseen.map(|(place, _)| place.as_path()).find(is_in_reach)
    }

    /// A path for one line of a result. A line break in a name must not pass for another result.
    pub fn show(&self, path: &Path) -> String {
        let shown = self.workspace.display(path);
        if shown.contains(char::is_control) { format!("{shown:?}") } else { shown }
    }

    fn admits(&self, start: &Path, entry: &DirEntry) -> bool {
        let Some(Glob { matcher, by_name, negated, .. }) = &self.glob else { return true };
        let path = entry.path();
        let matches_from = |base: &Path| path.strip_prefix(base).is_ok_and(|relative| matcher.is_match(relative));
        let matches = if *by_name {
            matcher.is_match(entry.file_name())
        } else {
            matches_from(start)
                || self.workspace.root_of(path).is_some_and(|root| matches_from(root))
                || self.workspace.roots().len() > 1 && matcher.is_match(self.workspace.display(path))
        };
        if *negated { !matches && !entry.file_type().is_some_and(|kind| kind.is_dir()) } else { matches }
    }
}

/// A glob without a slash matches names at any depth, as in ripgrep. Unlike there, it cannot bring back ignored files.
struct Glob {
    written: String,
    matcher: GlobMatcher,
    by_name: bool,
    negated: bool,
}

impl Glob {
    fn new(written: &str) -> Result<Self, Error> {
        let pattern = written.strip_prefix('!').unwrap_or(written);
        let anchored = pattern.trim_start_matches("./").trim_start_matches('/');
        let whole = if anchored.ends_with('/') { format!("{anchored}**") } else { anchored.into() };
        let glob = GlobBuilder::new(&whole).literal_separator(true).build().map_err(|error| {
            Error::BadRequest(format!(
                "The glob is not valid: {}. Use a form such as src/**/*.{{ts,tsx}}.",
                error.kind()
            ))
        })?;
        Ok(Self {
            written: written.into(),
            matcher: glob.compile_matcher(),
            by_name: !pattern.contains('/'),
            negated: written.starts_with('!'),
        })
    }

    /// The path that the glob spells out before its first wildcard, and the rest.
    fn split_at_wildcard(&self) -> Option<(&str, &str)> {
        let whole = self.written.trim_start_matches("./").trim_start_matches('/').trim_start_matches("**/");
        let (literal, rest) = match whole.find(['*', '?', '[', '{']) {
            Some(wildcard) => whole.split_at(whole[..wildcard].rfind('/')?),
            None => (whole, ""),
        };
        let leads_down = Path::new(literal).components().all(|part| matches!(part, Component::Normal(_)));
        (leads_down && !self.negated).then(|| (literal.trim_end_matches('/'), rest.trim_start_matches('/')))
    }
}

fn failed_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => failed_path(err),
        _ => None,
    }
}
