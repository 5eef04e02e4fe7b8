//! What the user accepts of a project: a file's exact content, with the scripts that it names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harness_protocol::ProjectGrant;
use harness_workspace::Workspace;
use harness_workspace::checkpoint::Hash;

const MAX_SCRIPT_BYTES: u64 = 16 << 20;

/// The hash covers the file's place and the scripts that it names, so changing either needs accepting again.
pub(crate) fn grant(
    workspace: &Workspace,
    path: &Path,
    text: &str,
    scripts: &[PathBuf],
    grants: Vec<String>,
) -> ProjectGrant {
    let contents: Vec<_> = scripts.iter().map(|script| content_hash(script)).collect();
    let scripts = Vec::from_iter(BTreeSet::from_iter(scripts.iter().map(|script| workspace.display(script))));
    let hash = Hash::of(format!("{path:?}{contents:?}{text}").as_bytes()).to_string();
    ProjectGrant {
        path: workspace.display(path),
        absolute_path: path.to_string_lossy().into_owned(),
        grants,
        scripts,
        hash,
    }
}

/// The project's files among a command's words.
pub(crate) fn scripts_named(command: &str, root: &Path) -> Vec<PathBuf> {
    let words = command.split(|c: char| c.is_whitespace() || ";&|<>()=".contains(c));
    let plain = words.map(|word| word.replace(['"', '\''], ""));
    let quoted = command.split(['"', '\'']).map(str::to_owned);
    let paths = plain.chain(quoted).map(|word| match word.split_once('/') {
        Some((start, rest)) if start.starts_with('$') => root.join(rest),
        _ => root.join(word),
    });
    let mut found: Vec<_> = paths
        .filter_map(|path| dunce::canonicalize(path).ok())
        .filter(|path| path.starts_with(root) && is_script(path))
        .collect();
    found.sort();
    found.dedup();
    found
}

/// A log or a data file that a command names changes all the time, and runs nothing.
fn is_script(path: &Path) -> bool {
    const DATA: &[&str] = &["log", "txt", "out", "csv", "jsonl", "db", "sqlite", "md"];
    path.is_file()
        && !path.extension().is_some_and(|extension| DATA.iter().any(|data| extension.eq_ignore_ascii_case(data)))
}

pub(crate) fn content_hash(path: &Path) -> Option<Hash> {
    let size = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    Some(if size > MAX_SCRIPT_BYTES { Hash::of(&size.to_le_bytes()) } else { Hash::of(&std::fs::read(path).ok()?) })
}
