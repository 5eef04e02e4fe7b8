//! Proves that one command only reads, and only what it may. `None` always means "not proved".

mod cmdlets;
mod find;
mod git;
mod git_options;
mod programs;
mod repository;
mod scripts;
mod search;

use std::path::{Path, PathBuf};

use super::{
    disk::{BoundedDisk, Place, STREAMS},
    expand::Word,
    judge::SimpleCommand,
    lex::Value,
    options::{ParsedArguments, listed},
};
use programs::{Operands, PROGRAMS, VERSIONS};

/// The withheld files that are reported for one command.
const MAX_READS: usize = 100;
const MAX_GUESSES: usize = 2000;

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

pub struct Proof<'p> {
    disk: &'p BoundedDisk<'p>,
    cwd: Option<PathBuf>,
    /// The withheld files that were met.
    pub reads: Vec<PathBuf>,
    /// A path is outside the workspace or cannot be resolved. The other paths are still checked for withheld files.
    strayed: bool,
}

impl<'p> Proof<'p> {
    pub fn new(disk: &'p BoundedDisk<'p>, cwd: Option<&Path>) -> Self {
        Self {
            disk,
            cwd: cwd.map(Path::to_owned),
            reads: Vec::new(),
            strayed: !cwd.is_some_and(|cwd| disk.is_inside(cwd)),
        }
    }

    /// Whether the words and the input redirections only read.
    pub fn command(&mut self, command: &SimpleCommand) -> bool {
        for source in &command.sources {
            self.strayed |= source.value != Value::Known;
            self.file(&source.text);
        }
        let cwd = self.cwd.clone();
        let understood = match command.words.split_first() {
            None => Some(()),
            Some((name, _)) if !name.is_literal() => None,
            Some((name, words)) if command.is_powershell => self.cmdlet(&name.text, words, command.piped),
            Some((name, words)) => self.program(&name.text, words, command.piped),
        };
        self.cwd = cwd;
        if understood.is_none() {
            self.guess_reads(command);
        }
        understood.is_some() && !self.strayed && self.reads.is_empty()
    }

    fn program(&mut self, name: &str, words: &[Word], piped: bool) -> Option<()> {
        match (name, words) {
            ("echo", _) => require(words.iter().all(|word| word.value <= Value::Public)),
            ("printf", [format, rest @ ..]) => {
                require(format.is_literal() && scripts::is_plain_format(&format.text))?;
                self.program("echo", rest, piped)
            }
            ("command", [flag, rest @ ..]) if listed("-v -V", &flag.text) => self.program("which", rest, piped),
            ("timeout", [limit, name, rest @ ..])
                if limit.is_literal() && limit.text.starts_with(|it: char| it.is_ascii_digit()) =>
            {
                require(name.is_literal() && !listed("timeout cd command", &name.text))?;
                self.program(&name.text, rest, piped)
            }
            ("cd", [folder]) => self.change_folder(folder),
            ("test", _) => self.test(words),
            ("[", [words @ .., last]) if last.text == "]" => self.test(words),
            // Here the numeric comparisons evaluate their operands, and nothing is a glob.
            ("[[", [flag, path, last]) if last.text == "]]" && flag.text.len() == 2 && path.is_literal() => {
                self.test(&words[..2])
            }
            ("find", _) => self.find(words),
            ("git", _) => self.git(words),
            _ => self.version(name, words).or_else(|| self.listed_program(name, words, piped)),
        }
    }

    fn version(&self, name: &str, words: &[Word]) -> Option<()> {
        let [flag] = words else { return None };
        let (.., pins) = VERSIONS.iter().find(|(names, flags, _)| listed(names, name) && listed(flags, &flag.text))?;
        let is_pinned = |folder: &Path| pins.split_whitespace().any(|pin| folder.join(pin).exists());
        require(flag.is_literal() && !self.cwd.as_ref()?.ancestors().any(is_pinned))
    }

    fn listed_program(&mut self, name: &str, words: &[Word], piped: bool) -> Option<()> {
        let program = PROGRAMS.iter().find(|program| listed(program.names, name))?;
        let mut arguments = ParsedArguments::parse(words, &[program.allowed])?;
        for file in &arguments.files {
            self.file(file);
        }
        match program.operands {
            Operands::None => return require(arguments.operands.is_empty()),
            Operands::Text => return Some(()),
            Operands::Commands => return require(arguments.operands.iter().all(|word| !word.text.contains('/'))),
            Operands::Date => return require(arguments.operands.iter().all(|word| word.text.starts_with('+'))),
            Operands::Tree
                if arguments
                    .option_words
                    .iter()
                    .any(|it| it.starts_with('-') && it.len() > 2 && it.contains(['L', 'I', 'P'])) =>
            {
                return None;
            }
            Operands::Names | Operands::Tree => {
                arguments.operands.iter().for_each(|word| self.name(word));
                return Some(());
            }
            Operands::Files => {}
            Operands::OneFile => require(arguments.operands.len() <= 1 && arguments.late.is_empty())?,
            Operands::Sed if arguments.has("e expression") => {
                require(arguments.late.is_empty() && arguments.values("e expression").all(scripts::sed_only_prints))?;
            }
            Operands::Sed => require(scripts::sed_only_prints(arguments.shift()?))?,
            Operands::Awk => require(arguments.late.is_empty() && scripts::awk_only_prints(arguments.shift()?))?,
            Operands::Jq => require(scripts::jq_only_prints(arguments.shift()?))?,
            Operands::Diff => self.diff(&arguments)?,
            Operands::Grep => self.grep(&mut arguments)?,
            Operands::Ripgrep => return self.ripgrep(&mut arguments, piped),
        }
        let cwd = self.cwd.clone()?;
        let late = arguments.late.iter().copied().filter(|word| cwd.join(word).is_file());
        for file in arguments.operands.iter().map(|word| word.text.as_str()).chain(late) {
            self.file(file);
        }
        Some(())
    }

    fn change_folder(&mut self, folder: &Word) -> Option<()> {
        let is_searched = !folder.text.starts_with(['/', '.']) && std::env::var_os("CDPATH").is_some();
        require(folder.is_literal() && !folder.text.starts_with('-') && !is_searched)?;
        let place = self.file(&folder.text)?;
        // After a link, `cd ..` and `cat ../x` would disagree about the parent.
        require(place.named == place.real)
    }

    fn test(&mut self, words: &[Word]) -> Option<()> {
        let words = if words.first()?.text == "!" { &words[1..] } else { words };
        require(words.iter().all(Word::is_literal))?;
        match words {
            [flag, path] if listed("-e -f -d -s -r -w -x -L -h", &flag.text) => self.name(path),
            [flag, _] => require(listed("-n -z", &flag.text))?,
            [_, operator, _] => require(listed("= == != -eq -ne -lt -le -gt -ge", &operator.text))?,
            _ => return None,
        }
        Some(())
    }

    /// Checks a path whose content is read.
    fn file(&mut self, path: &str) -> Option<Place> {
        if path == "-" || STREAMS[..2].contains(&path) {
            return None;
        }
        let place = self.disk.locate(self.cwd.as_deref(), path);
        self.strayed |= !place.as_ref().is_some_and(|place| self.disk.is_inside(&place.real));
        self.note(place.as_ref().and_then(|place| self.disk.withheld(place)).map(PathBuf::as_path));
        place
    }

    /// Checks a path of which only the name and the metadata are shown, as any listing of its folder would.
    fn name(&mut self, word: &Word) {
        let known = self.reads.len();
        if self.file(&word.text).is_some_and(|place| word.globbed && !place.real.is_dir()) {
            self.reads.truncate(known);
        }
    }

    fn note(&mut self, withheld: Option<&Path>) {
        if self.reads.len() < MAX_READS {
            self.reads.extend(withheld.map(Path::to_owned));
        }
    }

    /// Looks for withheld files among the arguments of a command that is not understood, and inside them.
    fn guess_reads(&mut self, command: &SimpleCommand) {
        let arguments = command.words.iter().skip(1).map(|word| word.text.as_str());
        let inside = arguments.clone().chain(command.assignments.iter().map(String::as_str)).flat_map(|text| {
            // Words in a sentence, such as a commit message, are not files.
            let pieces = text.split(['=', '@', ':', ',', '"', '\'', '(', ')', '<']);
            pieces.chain(text.strip_prefix('-').and_then(|rest| rest.get(1..))).filter(move |piece| *piece != text)
        });
        for path in arguments.chain(inside).filter(|path| !path.is_empty()).take(MAX_GUESSES) {
            let path = if command.is_powershell { &path.replace('\\', "/") } else { path };
            let place = self.disk.locate(self.cwd.as_deref(), path).filter(|place| place.real.exists());
            self.note(place.as_ref().and_then(|place| self.disk.withheld(place)).map(PathBuf::as_path));
        }
    }
}
