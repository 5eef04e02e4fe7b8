//! Turns the simple commands of either dialect into parts.

use std::{
    collections::HashMap,
    ops::Range,
    path::{Path, PathBuf},
};

use super::{
    Analysis, Dialect, Part, bash, danger,
    disk::{BoundedDisk, STREAMS},
    expand::Word,
    irreversible,
    lex::Value,
    powershell,
    proof::Proof,
    wrappers::{self, Invocation},
    writes,
};

/// The longest argument that Linux passes to a shell.
const MAX_LINE_BYTES: usize = 128 << 10;
const MAX_DEPTH: usize = 24;
const MAX_PARTS: usize = 20_000;
/// Each shell in a pipeline looks at all the parts before it.
const MAX_PIPED_PARTS: usize = 500;
const MAX_FOLDERS: usize = 8;

/// Variables that only change how output looks, or which language it is in.
const COSMETIC: &[&str] =
    &["LC_ALL=C", "LANG=C", "LC_ALL=C.UTF-8", "NO_COLOR=1", "GIT_PAGER=cat", "PAGER=cat", "TZ=UTC"];

/// The folders that a command could run in. `None` is one that cannot be told.
pub type Folders = Vec<Option<PathBuf>>;

pub fn union(mut folders: Folders, others: &Folders) -> Folders {
    for other in others {
        let other = other.clone().filter(|_| folders.len() < MAX_FOLDERS || folders.contains(other));
        if !folders.contains(&other) {
            folders.push(other);
        }
    }
    folders
}

/// A simple command.
#[derive(Default)]
pub struct SimpleCommand<'t> {
    pub text: &'t str,
    pub is_powershell: bool,
    pub assignments: Vec<String>,
    pub words: Vec<Word>,
    /// The words with their globs unexpanded.
    pub written: Vec<String>,
    /// The files that redirections read and write.
    pub sources: Vec<Word>,
    pub targets: Vec<Word>,
    /// The text of a here-document or here-string.
    pub input: Option<String>,
    pub piped: bool,
    /// The parts whose output is substituted into it.
    pub substituted: Range<usize>,
    pub obscure: bool,
}

pub struct Judge<'a> {
    pub disk: BoundedDisk<'a>,
    found: Analysis,
    depth: usize,
}

impl<'a> Judge<'a> {
    pub fn new(disk: BoundedDisk<'a>) -> Self {
        Self { disk, found: Analysis::default(), depth: 0 }
    }

    pub fn script(&mut self, source: &str, dialect: Dialect, cwd: Option<PathBuf>) {
        if source.len() > MAX_LINE_BYTES {
            self.give_up(source);
        } else if self.descend(source) {
            match dialect {
                Dialect::Bash => bash::analyze(self, source, cwd),
                Dialect::PowerShell => powershell::analyze(self, source, cwd),
            }
            self.ascend();
        }
    }

    /// Joins the parts that a loop or a choice of folders gave for the same text.
    pub fn finish(mut self, line: &str) -> Analysis {
        if self.found.parts.is_empty() {
            self.obscure(line);
        }
        let mut parts: Vec<Part> = Vec::new();
        let mut places = HashMap::new();
        for part in self.found.parts {
            let place = *places.entry((part.text.clone(), part.leading.first().cloned())).or_insert(parts.len());
            match parts.get_mut(place) {
                Some(first) => {
                    let shared =
                        first.leading.iter().zip(&part.leading).take_while(|(one, other)| one == other).count();
                    first.leading.truncate(shared);
                    first.absorb(part);
                }
                None => parts.push(part),
            }
        }
        for paths in parts.iter_mut().flat_map(|part| [&mut part.reads, &mut part.writes]) {
            paths.sort();
            paths.dedup();
        }
        Analysis { parts, ..self.found }
    }

    /// Whether there is room for one more level. If so, [`ascend`](Self::ascend) must follow.
    pub fn descend(&mut self, text: &str) -> bool {
        let has_room = self.depth < MAX_DEPTH && self.part_count() < MAX_PARTS;
        if has_room {
            self.depth += 1;
        } else {
            self.give_up(text);
        }
        has_room
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Marks the line as denied, because it cannot be checked against the deny-list, which applies in every mode.
    pub fn give_up(&mut self, text: &str) {
        if self.found.danger != Some(danger::UNCHECKED) {
            self.obscure(text);
        }
        self.found.danger = Some(danger::UNCHECKED);
    }

    pub fn warn(&mut self, danger: Option<&'static str>) {
        self.found.danger = self.found.danger.or(danger);
    }

    /// Adds a part that nothing can prove or match by prefix.
    pub fn obscure(&mut self, text: &str) {
        self.found.parts.push(Part { text: text.trim().to_owned(), ..Part::default() });
    }

    /// Adds one obscure part for text that does not parse, with whatever its pieces seem to do.
    pub fn guess(&mut self, text: &str, cwd: Option<&Path>) {
        let first = self.part_count();
        for piece in text.split(['\n', '\r', ';', '&', '|', '(', ')', '`']) {
            let words = piece.split_whitespace().map(|word| word.replace(['"', '\'', '\\'], ""));
            let written: Vec<_> =
                words.skip_while(|it| matches!(&**it, "{" | "!" | "if" | "then" | "else" | "do")).collect();
            let words = written.iter().map(Word::known).collect();
            self.command(&SimpleCommand { words, written, obscure: true, ..SimpleCommand::default() }, cwd);
        }
        let mut part = Part { text: text.trim().to_owned(), ..Part::default() };
        self.found.parts.drain(first..).for_each(|piece| part.absorb(piece));
        self.found.parts.push(part);
    }

    pub fn part_count(&self) -> usize {
        self.found.parts.len()
    }

    pub fn calls(&self, parts: Range<usize>) -> impl Iterator<Item = &Invocation> {
        self.found.parts[parts].iter().flat_map(|part| &part.calls)
    }

    /// Notes that the output of the `upstream` parts flows into the parts that came after them.
    pub fn pipe(&mut self, upstream: Range<usize>, cwd: Option<PathBuf>) {
        if upstream.is_empty() || !self.calls(upstream.end..self.part_count()).any(Invocation::runs_its_input) {
            return;
        }
        if upstream.len() > MAX_PIPED_PARTS {
            return self.give_up("|");
        }
        self.warn(danger::of_running_output(self.calls(upstream.clone())));
        let printed =
            self.calls(upstream.end - 1..upstream.end).find(|call| matches!(&*call.program, "echo" | "printf"));
        if self.calls(upstream.end..self.part_count()).any(Invocation::runs_input_as_bash)
            && let Some(script) = printed.map(|call| call.arguments.join(" "))
            && let Some(mut part) = self.found.parts.pop()
        {
            self.nested(&script, Dialect::Bash, cwd, &mut part);
            self.found.parts.push(part);
        }
    }

    /// Adds the part for `command`, and returns the folder that it leaves the shell in when it succeeds.
    pub fn command(&mut self, command: &SimpleCommand, cwd: Option<&Path>) -> Option<PathBuf> {
        if self.part_count() >= MAX_PARTS {
            self.give_up(command.text);
            return None;
        }
        let mut proof = Proof::new(&self.disk, cwd);
        let is_plain = !command.obscure && command.targets.is_empty();
        let is_cosmetic = command.assignments.iter().all(|it| COSMETIC.contains(&&**it) && !command.words.is_empty());
        let only_reads = proof.command(command);
        let mut part = Part {
            text: command.text.to_owned(),
            read_only: is_plain && is_cosmetic && only_reads,
            reads: proof.reads,
            ..Part::default()
        };
        // bash opens a network connection for /dev/tcp.
        let has_plain_sources = command
            .sources
            .iter()
            .all(|it| it.value == Value::Known && (!it.text.starts_with("/dev/") || STREAMS.contains(&&*it.text)));
        if is_plain && has_plain_sources && command.assignments.is_empty() {
            let literal = command.words.iter().take_while(|word| word.is_literal());
            part.leading = literal.map(|word| word.text.clone()).collect();
        }

        let calls = wrappers::calls(&command.written);
        if calls.len() > wrappers::MAX_CALLS {
            self.give_up(command.text);
        }
        let known = |words: &[Word]| -> Vec<String> {
            words
                .iter()
                .map(|it| if it.value == Value::Known || it.globbed { it.text.clone() } else { String::new() })
                .collect()
        };
        let mut written = known(&command.targets);
        self.warn(written.iter().find_map(|target| danger::of_writing(target, cwd)));
        written.extend(wrappers::calls(&known(&command.words)).iter().flat_map(|call| writes::of(call, cwd)));
        let places = written
            .iter()
            .filter(|it| !it.is_empty() && !STREAMS.contains(&it.as_str()))
            .filter_map(|it| self.disk.locate(cwd, it));
        part.writes = places.flat_map(|place| [place.named, place.real]).collect();

        let mut folder = cwd.map(Path::to_owned);
        for call in &calls {
            self.warn(danger::of(call, cwd));
            self.found.irreversible = self.found.irreversible.or_else(|| irreversible::of(call));
            let script = call.script().or(command
                .input
                .clone()
                .filter(|_| call.runs_input_as_bash())
                .map(|it| (it, Dialect::Bash)));
            if call.runs_substituted_text(command.input.as_deref()) {
                self.warn(danger::of_running_output(self.calls(command.substituted.clone())));
            }
            if let Some((script, dialect)) = script {
                self.nested(&script, dialect, folder.clone(), &mut part);
            }
            if matches!(&*call.program, "cd" | "pushd" | "popd" | "set-location" | "push-location" | "pop-location") {
                folder =
                    self.destination(call, cwd).filter(|_| command.words.iter().all(|it| it.value == Value::Known));
            }
        }
        part.calls.extend(calls);
        self.found.parts.push(part);
        folder
    }

    fn destination(&self, call: &Invocation, cwd: Option<&Path>) -> Option<PathBuf> {
        let target = match call.operands().next() {
            Some(target) if target != "-" => target,
            None if call.program == "cd" => return std::env::home_dir(),
            _ => return None,
        };
        let place = self.disk.locate(cwd, target)?;
        Some(if self.disk.is_inside(&place.real) { place.real } else { place.named })
    }

    /// Counts what a script that `part` starts would do as done by `part`.
    fn nested(&mut self, script: &str, dialect: Dialect, cwd: Option<PathBuf>, part: &mut Part) {
        if self.disk.time_left().is_none() {
            return self.give_up(script);
        }
        let first = self.part_count();
        self.script(script, dialect, cwd);
        self.found.parts.drain(first..).for_each(|inner| part.absorb(inner));
    }
}

impl Part {
    fn absorb(&mut self, other: Part) {
        self.read_only &= other.read_only;
        self.reads.extend(other.reads);
        self.writes.extend(other.writes);
        self.calls.extend(other.calls);
    }
}
