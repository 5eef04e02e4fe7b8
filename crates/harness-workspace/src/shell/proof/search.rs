//! The programs that read whole folders. Each is proved by walking the files that it would open.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ignore::{WalkBuilder, overrides::OverrideBuilder};

use super::{Proof, require};
use crate::ignore_files::has_endless;
use crate::shell::{expand::matches_wildcards, options::ParsedArguments};

impl Proof<'_> {
    pub(super) fn diff(&mut self, arguments: &ParsedArguments) -> Option<()> {
        for folder in self.folders(arguments, false) {
            self.walk(WalkBuilder::new(folder).standard_filters(false), true, &|_| true)?;
        }
        Some(())
    }

    pub(super) fn grep(&mut self, arguments: &mut ParsedArguments) -> Option<()> {
        self.drop_pattern(arguments)?;
        if !arguments.has("r R recursive") {
            return Some(());
        }
        // BSD grep also matches filters against the whole path.
        let simple = |option| -> Vec<String> {
            let patterns: Vec<_> = arguments.values(option).map(str::to_owned).collect();
            if patterns.iter().any(|it| it.contains(['[', '\\', '/', '?'])) { Vec::new() } else { patterns }
        };
        // When both kinds of filter are given, their order decides.
        let is_mixed = arguments.has("include") && arguments.has("exclude");
        let (included, excluded, skipped) = (simple("include"), simple("exclude"), simple("exclude-dir"));
        let is_opened = |path: &Path| {
            let is_included = included.is_empty()
                || is_named(&included, path)
                || included.iter().any(|it| matches_wildcards(it, &path.to_string_lossy()));
            is_mixed || is_included && !is_named(&excluded, path)
        };
        for folder in self.folders(arguments, true) {
            let skipped = skipped.clone();
            let mut walker = WalkBuilder::new(folder);
            walker.standard_filters(false);
            walker.filter_entry(move |it| {
                !(it.file_type().is_some_and(|it| it.is_dir()) && is_named(&skipped, it.path()))
            });
            self.walk(&walker, arguments.has("R"), &is_opened)?;
        }
        Some(())
    }

    pub(super) fn ripgrep(&mut self, arguments: &mut ParsedArguments, piped: bool) -> Option<()> {
        // A configuration file could add any option.
        require(std::env::var_os("RIPGREP_CONFIG_PATH").is_none())?;
        if arguments.has("files") {
            arguments.operands.iter().for_each(|word| self.name(word));
            return Some(());
        }
        self.drop_pattern(arguments)?;
        let cwd = self.cwd.clone()?;
        let mut globs = OverrideBuilder::new(&cwd);
        for glob in arguments.values("g glob") {
            globs.add(glob).ok()?;
        }
        let globs = globs.build().ok()?;
        for folder in self.folders(arguments, !piped || arguments.has("f file")) {
            let is_endless = |folder: &Path| has_endless(folder, &[".gitignore", ".ignore", ".rgignore"]);
            require(!folder.ancestors().any(is_endless))?;
            let (mut walker, left_out) = (WalkBuilder::new(&folder), Arc::new(AtomicBool::new(false)));
            let leaving_out = left_out.clone();
            walker.filter_entry(move |entry| {
                let stalls = entry.file_type().is_some_and(|kind| kind.is_dir()) && is_endless(entry.path());
                leaving_out.fetch_or(stalls, Ordering::Relaxed);
                !stalls
            });
            walker.current_dir(&cwd);
            if arguments.has("u no-ignore") {
                walker.standard_filters(false);
            } else {
                // A file of a chosen type is searched even if it is hidden.
                walker.hidden(!arguments.has(". hidden t type")).add_custom_ignore_filename(".rgignore");
            }
            // ripgrep matches globs against paths as they were written, which only plain ones are sure to agree with.
            let is_plain = arguments.operands.iter().all(|it| {
                !it.text.contains("..")
                    && cwd.join(&it.text).canonicalize().is_ok_and(|real| real == cwd.join(&it.text))
            });
            if is_plain || arguments.values("g glob").all(|glob| !glob.contains('/')) {
                walker.overrides(globs.clone());
            } else {
                walker.standard_filters(false);
            }
            self.walk(&walker, false, &|_| true)?;
            require(!left_out.load(Ordering::Relaxed))?;
        }
        Some(())
    }

    fn drop_pattern(&mut self, arguments: &mut ParsedArguments) -> Option<()> {
        if !arguments.has("e regexp f file") {
            arguments.shift()?;
        }
        Some(())
    }

    /// Checks the operands, and returns those that are folders.
    fn folders(&mut self, arguments: &ParsedArguments, defaults_to_cwd: bool) -> Vec<PathBuf> {
        let default = (defaults_to_cwd && arguments.operands.is_empty()).then_some(".");
        let paths = arguments.operands.iter().map(|word| word.text.as_str()).chain(default);
        let folders: Vec<_> = paths.filter_map(|path| self.file(path)).map(|place| place.real).collect();
        folders.into_iter().filter(|folder| folder.is_dir()).collect()
    }

    fn walk(&mut self, walker: &WalkBuilder, follows_links: bool, is_opened: &dyn Fn(&Path) -> bool) -> Option<()> {
        for entry in walker.build() {
            self.disk.spend()?;
            let entry = entry.ok()?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            // A walk from above the workspace would be long, and the command asks in any case.
            require(entry.depth() > 0 || self.disk.is_inside(path))?;
            if kind.is_symlink() {
                if follows_links {
                    self.strayed |= self.file(path.to_str()?)?.real.is_dir();
                }
            } else if !kind.is_dir() && (self.disk.withhold)(path) && is_opened(path) {
                self.note(Some(path));
            }
        }
        Some(())
    }
}

fn is_named(patterns: &[String], path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    patterns.iter().any(|pattern| matches_wildcards(pattern, &name))
}
