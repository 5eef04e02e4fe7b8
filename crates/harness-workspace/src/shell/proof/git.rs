//! Proves git commands, by asking git which files they would show.

use super::{
    Proof,
    git_options::{LIST_OPTIONS, PATCH_OPTIONS, PUBLIC_SETTINGS, SUBCOMMANDS, SUMMARY_OPTIONS, Shows},
    repository::InertRepository,
    require,
};
use crate::shell::{
    disk::absolute,
    expand::Word,
    options::{ParsedArguments, listed},
};

impl Proof<'_> {
    pub(super) fn git(&mut self, mut words: &[Word]) -> Option<()> {
        if self.version("git", words).is_some() {
            return Some(());
        }
        loop {
            match words {
                [option, rest @ ..]
                    if option.is_literal() && listed("--no-pager -P --no-optional-locks", &option.text) =>
                {
                    words = rest
                }
                [option, folder, rest @ ..] if option.text == "-C" && option.is_literal() && folder.is_literal() => {
                    self.cwd = Some(self.file(&folder.text)?.real);
                    words = rest;
                }
                _ => break,
            }
        }
        let is_called = |name: &str| {
            name.split(' ')
                .enumerate()
                .all(|(at, it)| words.get(at).is_some_and(|word| word.is_literal() && word.text == it))
        };
        let (name, shows, allowed) = SUBCOMMANDS.iter().rfind(|(name, ..)| is_called(name))?;
        let mut arguments = ParsedArguments::parse(&words[name.split(' ').count()..], allowed)?;
        require(!self.strayed)?;
        let checkout = InertRepository::inert(self.cwd.as_ref()?, listed("status diff ls-files", name), self.disk)?;
        match shows {
            Shows::List => return require(arguments.operands.is_empty() || arguments.has(LIST_OPTIONS)),
            Shows::Setting => {
                return require(
                    matches!(arguments.operands[..], [key] if listed(PUBLIC_SETTINGS, &key.text.to_ascii_lowercase())),
                );
            }
            Shows::Matches if !arguments.has("e") => drop(arguments.shift()?),
            _ => {}
        }
        for operand in &arguments.operands {
            // With a path outside the repository, `git diff` compares any two files.
            let known = self.reads.len();
            require(self.file(&operand.text)?.named.starts_with(&checkout.top))?;
            if operand.globbed && *shows != Shows::Files {
                self.reads.truncate(known);
            }
        }
        let has_patch = arguments.has(PATCH_OPTIONS);
        match shows {
            Shows::Matches => self.git_grep(&checkout, &arguments),
            Shows::Changes | Shows::History => {
                let has_commits = self.git_objects(&checkout, name, &arguments)?;
                if has_commits && (has_patch || *shows == Shows::Changes && !arguments.has(SUMMARY_OPTIONS)) {
                    self.git_changes(&checkout, name, &arguments)?;
                }
                Some(())
            }
            _ => Some(()),
        }
    }

    /// Checks the operands that name a file's content, and tells whether a commit would be shown as well.
    fn git_objects(&mut self, checkout: &InertRepository, name: &str, arguments: &ParsedArguments) -> Option<bool> {
        let revisions = &arguments.operands[..arguments.separator.unwrap_or(arguments.operands.len())];
        let (files, others): (Vec<_>, Vec<_>) =
            revisions.iter().map(|it| it.text.as_str()).partition(|it| it.contains(':'));
        for file in &files {
            let (revision, path) = file.split_once(':')?;
            require(name == "show" && !path.contains(':') && !revision.contains('{'))?;
            let start = if path.starts_with("./") || path.starts_with("../") {
                self.cwd.clone()?
            } else {
                checkout.top.clone()
            };
            self.file(absolute(Some(&start), path)?.to_str()?);
        }
        require(files.is_empty() || others.is_empty())?;
        // The name of a blob or a tree does not tell which file it holds.
        let named = others.iter().flat_map(|it| it.split("..")).map(|it| it.trim_start_matches(['.', '^']));
        let roots = named.chain(files.iter().filter_map(|file| file.split(':').next()));
        let questions: String =
            roots.filter(|it| !it.is_empty() && *it != "HEAD").map(|it| format!("{it}^{{}}\n")).collect();
        if !questions.is_empty() {
            let kinds = checkout.ask(&["cat-file", "--batch-check=%(objecttype)"], &questions)?;
            require(kinds.lines().all(|kind| kind == "commit" || kind.ends_with(" missing")))?;
        }
        Some(files.is_empty())
    }

    fn git_changes(&mut self, checkout: &InertRepository, name: &str, arguments: &ParsedArguments) -> Option<()> {
        // These would garble the list of names, or empty it.
        require(!arguments.has("graph z s no-patch quiet check exit-code name-only"))?;
        let mut question = vec![name];
        question.extend(&arguments.option_words);
        question.extend(["--name-status", "--no-relative", "--no-color", "--no-ext-diff", "--no-textconv"]);
        question.extend((name != "diff").then_some("--format="));
        let (revisions, paths) = arguments.operands.split_at(arguments.separator.unwrap_or(arguments.operands.len()));
        question.extend(revisions.iter().map(|word| word.text.as_str()));
        question.extend(arguments.separator.map(|_| "--"));
        question.extend(paths.iter().map(|word| word.text.as_str()));
        let changes = checkout.ask(&question, "")?;
        self.git_files(checkout, changes.lines().flat_map(|line| line.split('\t').skip(1)))
    }

    fn git_grep(&mut self, checkout: &InertRepository, arguments: &ParsedArguments) -> Option<()> {
        // Only the working tree is followed, so what could be a revision must be a path.
        let revisions = &arguments.operands[..arguments.separator.unwrap_or(arguments.operands.len())];
        let cwd = self.cwd.clone()?;
        let is_path =
            |word: &&Word| arguments.separator.is_none() && (cwd.join(&word.text).exists() || word.text.contains('*'));
        require(revisions.iter().all(|word| is_path(word) && !word.text.contains([':', '{'])))?;
        let mut question = vec!["ls-files", "--full-name", "--"];
        question.extend(arguments.operands.iter().map(|word| word.text.as_str()));
        self.git_files(checkout, checkout.ask(&question, "")?.lines())
    }

    fn git_files<'f>(&mut self, checkout: &InertRepository, files: impl Iterator<Item = &'f str>) -> Option<()> {
        for file in files {
            // git quotes a name that has unusual characters.
            self.strayed |= file.starts_with('"');
            self.disk.spend()?;
            let path = checkout.top.join(file);
            self.strayed |= !self.disk.is_inside(&path);
            self.note((self.disk.withhold)(&path).then_some(&path));
        }
        Some(())
    }
}
