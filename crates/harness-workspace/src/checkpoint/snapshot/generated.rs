//! Which folders a tool can make again. A folder in which git tracks a file is never one.

use std::{ffi::OsStr, fs, path::Path};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{cached::FileCache, repositories::Repositories};
use crate::protected::{holds_protected_folder, is_protected_folder};

/// Names that only tools use.
const ALWAYS: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox \
    .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .terraform .stack-work .zig-cache \
    .pnpm-store .vscode-test dist-newstyle DerivedData htmlcov zig-out cmake-build-debug cmake-build-release";
/// Names that people give to their own folders too, and the endings of the files whose tool fills a folder of that
/// name. Such a folder counts only beside one of those files, and where a `.gitignore` ignores it.
const BESIDE_A_PROJECT_FILE: &[(&str, &str)] = &[
    ("target", "Cargo.toml pom.xml build.sbt project.clj"),
    (
        "build",
        "package.json build.gradle build.gradle.kts CMakeLists.txt meson.build pubspec.yaml setup.py pyproject.toml",
    ),
    ("dist", "package.json setup.py pyproject.toml"),
    ("out", "tsconfig.json .gn .iml"),
    ("coverage", "package.json"),
    ("bin obj", ".csproj .fsproj .vbproj"),
    ("vendor", "composer.json go.mod"),
    ("_build deps", "mix.exs rebar.config dune-project"),
    (".build", "Package.swift"),
    ("Pods", "Podfile"),
    ("Carthage", "Cartfile"),
];
/// Files that tools put in the folders that they fill.
const MARKERS: [&str; 4] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"];
/// The history of other version control systems. Like git's it is left out, but no tool can make it again.
const HISTORIES: [&str; 3] = [".hg", ".svn", ".jj"];
const MAX_RULE_FILE_BYTES: u64 = 256 << 20;

pub fn is_other_history(name: &OsStr) -> bool {
    HISTORIES.iter().any(|history| name == *history)
}

#[derive(Debug, Default)]
pub struct Rules {
    ignores: FileCache<Gitignore>,
    pub repositories: Repositories,
}

impl Rules {
    pub fn is_so_by_name(&self, folder: &Path) -> bool {
        let Some(name) = folder.file_name().and_then(OsStr::to_str) else { return false };
        let is_among = |names: &str| names.split(' ').any(|listed| listed == name);
        let is_built =
            |(names, makers): &(&str, &str)| is_among(names) && self.is_ignored(folder) && is_beside(folder, makers);
        is_other_history(name.as_ref())
            || (is_among(ALWAYS) || BESIDE_A_PROJECT_FILE.iter().any(is_built))
                && !self.repositories.tracks_a_file_in(folder)
    }

    pub fn is_so_by_content<'a>(&self, folder: &Path, mut names: impl Iterator<Item = &'a OsStr>) -> bool {
        names.any(|name| MARKERS.iter().any(|marker| name == *marker))
            // A marker must not hide a change to hooks, rules or skills, or to the folder that holds some.
            && !folder.ancestors().take(3).any(is_protected_folder)
            && !holds_protected_folder(folder)
            // A build in the source folder leaves its marker among the sources.
            && !folder.join("CMakeLists.txt").exists()
            && !self.repositories.tracks_a_file_in(folder)
    }

    /// The nearest rule decides, and none beyond the repository's top counts.
    fn is_ignored(&self, folder: &Path) -> bool {
        for above in folder.ancestors().skip(1) {
            let file = above.join(".gitignore");
            let verdict = self.ignores.get(above, std::slice::from_ref(&file), || read_rules(above, &file));
            match verdict.matched(folder, true) {
                verdict if !verdict.is_none() => return verdict.is_ignore(),
                _ if above.join(".git").exists() => break,
                _ => {}
            }
        }
        false
    }
}

fn is_beside(folder: &Path, endings: &str) -> bool {
    let mut names = folder.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    names
        .any(|entry| endings.split(' ').any(|ending| entry.file_name().as_encoded_bytes().ends_with(ending.as_bytes())))
}

fn read_rules(folder: &Path, file: &Path) -> Gitignore {
    let is_sound = file.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_RULE_FILE_BYTES);
    let bytes = is_sound.then(|| fs::read(file).ok()).flatten().unwrap_or_default();
    let mut builder = GitignoreBuilder::new(folder);
    for line in crate::text::display(&bytes).lines() {
        // Git too passes over a pattern that it cannot read.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
