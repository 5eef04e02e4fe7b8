//! Finds a program that a command could not, because only a shell profile or an activated environment puts it on the
//! path. Profiles are read, never run.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

use crate::text::last_bytes;

const PROFILES: &[&str] =
    &[".profile", ".bash_profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".config/fish/config.fish"];
const MAX_PROFILE_BYTES: u64 = 1 << 20;
const IN_PROJECT: &[&str] = &["node_modules/.bin", ".venv/bin", "venv/bin"];
/// Where the installers go whose lines in a profile name no folder. `*` is any one name, and `.*` any hidden one.
const USUAL: &[&str] = &[
    "~/.*/bin",
    "~/.*/shims",
    "~/.nvm/versions/node/*/bin",
    "~/.sdkman/candidates/*/current/bin",
    "~/.local/share/*/shims",
    "~/.local/share/fnm/aliases/default/bin",
    "~/go/bin",
    "~/miniconda3/bin",
    "~/miniforge3/bin",
    "~/anaconda3/bin",
    "/opt/*/bin",
    "/usr/local/*/bin",
    "/home/linuxbrew/.linuxbrew/bin",
];

/// The folder of the program that `output` says was not found.
pub fn folder_off_path(output: &str, cwd: &Path, home: &Path) -> Option<PathBuf> {
    static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?m)^\S+: (?:(?:line )?[0-9]+: )?([[:word:].+-]+): (?:command )?not found$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let output = Some(last_bytes(output, 8 << 10)).filter(|output| output.contains("not found"))?;
    let name = NOT_FOUND.captures(output)?.get(1)?.as_str();
    let in_project = IN_PROJECT.iter().map(|folder| cwd.join(folder));
    let usual = USUAL.iter().flat_map(|pattern| expand(&from_home(pattern, home)));
    let mut folders = in_project.chain(named_in_profiles(home)).chain(usual);
    folders.find(|folder| folder.join(name).is_file())
}

fn named_in_profiles(home: &Path) -> Vec<PathBuf> {
    let is_small = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_PROFILE_BYTES);
    let profiles = PROFILES.iter().map(|name| home.join(name)).filter(is_small);
    let text = profiles.filter_map(|file| std::fs::read_to_string(file).ok()).collect::<Vec<_>>().join("\n");
    // The folder may be in a variable that a later line adds to the path.
    let lines = text.lines().filter(|line| line.contains('=') || line.to_ascii_lowercase().contains("path"));
    let words = lines.flat_map(|line| line.split([':', '=', '"', '\'', ' ', '(', ')', ';']));
    let folders = words.map(|word| from_home(word, home)).filter(|folder| folder.is_absolute());
    folders.flat_map(|folder| [folder.join("bin"), folder]).collect()
}

fn from_home(path: &str, home: &Path) -> PathBuf {
    let inside = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| path.strip_prefix(start));
    inside.map_or_else(|| path.into(), |inside| home.join(inside))
}

/// Later names first, since they are mostly the newer versions.
fn expand(pattern: &Path) -> Vec<PathBuf> {
    pattern.iter().fold(vec![PathBuf::new()], |folders, part| {
        let Some(start) = part.to_str().and_then(|part| part.strip_suffix('*')) else {
            return folders.iter().map(|folder| folder.join(part)).collect();
        };
        let entries = folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let matching = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(start.as_bytes()));
        let mut found: Vec<_> = matching.map(|entry| entry.path()).collect();
        found.sort_by(|a, b| b.cmp(a));
        found
    })
}
