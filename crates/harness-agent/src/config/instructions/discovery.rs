//! Finds instruction files. It reads only the few folders that can hold one, so it costs the first request little.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use harness_protocol::{Fix, Settings};

use super::pattern::Pattern;
use crate::error::{Error, Result};

/// Beside a project's or a package's own folder, these may hold a file with a known name.
const CONFIG_FOLDERS: &[&str] = &[".github", ".vscode"];
/// Every Markdown file in these is an instruction file.
const INSTRUCTION_FOLDERS: &[&str] =
    &[".agents", ".agent", ".github/instructions", ".vscode/instructions", ".harness/rules"];
const CURSOR_FOLDER: &str = ".cursor/rules";
const CURSOR_FILE: &str = ".cursorrules";
/// Deeper than any real layout. It also ends a loop of links.
const MAX_FOLDER_DEPTH: usize = 8;

/// The instruction files that belong to `folder` itself, in a stable order.
pub(super) fn of_folder(folder: &Path, settings: &Settings) -> Vec<PathBuf> {
    let is_known = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default();
        settings.agent_file_names.iter().any(|known| name.eq_ignore_ascii_case(known))
            || (settings.cursor_rules && name == CURSOR_FILE)
    };
    let homes = std::iter::once(folder.to_owned()).chain(CONFIG_FOLDERS.iter().map(|name| folder.join(name)));
    let mut found: Vec<_> = homes.flat_map(|home| entries(&home, is_known)).filter(|file| file.is_file()).collect();
    for name in INSTRUCTION_FOLDERS {
        collect(&folder.join(name), &["md"], 0, &mut found);
    }
    if settings.cursor_rules {
        collect(&folder.join(CURSOR_FOLDER), &["md", "mdc", "txt", ""], 0, &mut found);
    }
    found
}

fn entries(folder: &Path, wanted: impl Fn(&PathBuf) -> bool) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(wanted).collect()
}

fn collect(folder: &Path, extensions: &[&str], depth: usize, found: &mut Vec<PathBuf>) {
    let entries = entries(folder, |path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    if entries.is_empty() || is_skill(folder) || depth > MAX_FOLDER_DEPTH {
        return;
    }
    let (folders, files): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| path.is_dir());
    let has_extension =
        |file: &PathBuf| extensions.iter().any(|it| file.extension().unwrap_or_default().eq_ignore_ascii_case(it));
    found.extend(files.into_iter().filter(|file| has_extension(file) && file.is_file()));
    for folder in folders.iter().filter(|folder| !is_generated(folder)) {
        collect(folder, extensions, depth + 1, found);
    }
}

/// The ordinary folders under `root`, down to `depth`.
pub(super) fn subfolders(root: &Path, depth: usize) -> Vec<PathBuf> {
    let folders = walk(root, Some(depth), is_ordinary).filter(|entry| entry.depth() > 0 && entry.path().is_dir());
    folders.map(ignore::DirEntry::into_path).collect()
}

/// The ordinary folders from just below `root` down to the one that holds `path`.
pub(super) fn folders_down_to(root: &Path, path: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        path.ancestors().take_while(|folder| folder.starts_with(root) && *folder != root).collect();
    folders.reverse();
    let ordinary = folders.into_iter().take_while(|folder| folder.is_dir() && is_ordinary(folder));
    ordinary.map(Path::to_owned).collect()
}

/// The files that `pattern` matches from `root`. Only the folders that could hold one are read.
pub(super) fn matching(root: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = pattern.trim_start_matches("./");
    let glob = Pattern::new(pattern).map_err(|error| {
        Error::new(format!("The setting `agentFiles.patterns` has a wrong glob: {error}."))
            .with_fix(Fix::setting("agentFiles.patterns"))
    })?;
    let is_literal = |part: &Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().contains(['*', '?', '[', '{']));
    let parts: Vec<_> = Path::new(pattern).components().collect();
    let fixed = parts.iter().take(parts.len().saturating_sub(1)).take_while(|part| is_literal(part)).count();
    let start = root.join(parts[..fixed].iter().collect::<PathBuf>());
    let depth = (!pattern.contains("**")).then_some(parts.len() - fixed);
    let entries = walk(&start, depth, |folder| !is_generated(folder)).map(ignore::DirEntry::into_path);
    let files =
        entries.filter(|file| file.strip_prefix(root).is_ok_and(|inside| glob.matches(inside)) && file.is_file());
    Ok(files.filter(|file| !file.ancestors().skip(1).take_while(|folder| *folder != root).any(is_skill)).collect())
}

fn walk(start: &Path, depth: Option<usize>, enter: fn(&Path) -> bool) -> impl Iterator<Item = ignore::DirEntry> {
    let mut walker = ignore::WalkBuilder::new(start);
    walker.standard_filters(false).max_depth(depth).sort_by_file_name(Ord::cmp);
    walker
        .filter_entry(move |entry| !entry.file_type().is_some_and(|kind| kind.is_dir()) || enter(entry.path()))
        .build()
        .flatten()
}

fn is_ordinary(folder: &Path) -> bool {
    !is_generated(folder) && !is_hidden(folder) && !is_skill(folder)
}

fn is_skill(folder: &Path) -> bool {
    ["SKILL.md", "skill.md"].iter().any(|name| folder.join(name).is_file())
}

fn is_hidden(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_generated(folder: &Path) -> bool {
    const NAMES: &[&str] = &[
        ".git",
        "node_modules",
        "bower_components",
        "vendor",
        "target",
        "dist",
        "build",
        "out",
        ".venv",
        "venv",
        "__pycache__",
    ];
    folder.file_name().is_some_and(|name| NAMES.iter().any(|generated| name == *generated))
}
