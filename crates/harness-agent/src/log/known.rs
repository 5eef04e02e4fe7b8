//! What the model knows of each file, which decides whether it may edit or replace it.

use std::collections::HashMap;
use std::ops::Range;

use harness_model::Message;
use harness_workspace::checkpoint::{Hash, PathState};

use super::history::History;
use super::record::{Seen, Shown};
use super::step::Changed;
use crate::catalog::translate;

/// The files that it has read or written, by absolute path.
#[derive(Default, Clone)]
pub(crate) struct SeenFiles(HashMap<String, FileKnowledge>);

/// A place is that of a message among the history's originals.
#[derive(Clone)]
struct FileKnowledge {
    text: Hash,
    /// Its own command or hook has since left these bytes there.
    rewritten: Option<Hash>,
    /// Where it last learnt of the file.
    place: usize,
    /// The parts that it was shown, in order, each with its place.
    parts: Vec<(Range<usize>, usize)>,
    length: usize,
    is_written: bool,
}

/// How well the model knows a file's present content.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Familiarity {
    Whole,
    /// It has seen a part, or nothing.
    Partial,
    RewrittenByCommand,
    /// Someone else has changed the file since it looked.
    Stale,
}

impl SeenFiles {
    pub fn learn(&mut self, seen: &Seen, place: usize) {
        if let Some(Shown::Written) = seen.shown {
            // The write itself is already recorded, and a hook may have changed the file since.
            return self.0.get_mut(&seen.path).into_iter().for_each(|known| known.is_written = known.text == seen.hash);
        }
        let fresh =
            FileKnowledge { text: seen.hash, rewritten: None, place, parts: Vec::new(), length: 0, is_written: false };
        let known = self.0.entry(seen.path.clone()).or_insert_with(|| fresh.clone());
        if known.text != seen.hash {
            *known = fresh;
        }
        (known.rewritten, known.place) = (None, place);
        if let Some(Shown::Part { bytes, length }) = &seen.shown {
            // The same text has another length once other secrets in it are masked.
            if std::mem::replace(&mut known.length, *length) != *length {
                known.parts.clear();
            }
            let index = known.parts.partition_point(|(part, _)| part.start <= bytes.start);
            known.parts.insert(index, (bytes.clone(), place));
        }
    }

    pub fn follow(&mut self, changed: &Changed, place: usize) {
        for change in &changed.changes {
            let path = change.path.to_string_lossy();
            match (&change.after, self.0.get_mut(&*path)) {
                // A slow step may include someone else's change, which an exact edit leaves intact.
                (PathState::File { hash, .. }, Some(known)) if !changed.unattended => {
                    (known.rewritten, known.place) = (Some(*hash), place.saturating_sub(1));
                }
                (PathState::Absent, _) => drop(self.0.remove(&*path)),
                _ => {}
            }
        }
    }
}

impl FileKnowledge {
    fn is_whole(&self, answered: usize) -> bool {
        let sent = self.parts.iter().filter(|(_, place)| *place < answered);
        let reach = sent.fold(
            None,
            |reach: Option<usize>, (part, _)| {
                if part.start <= reach.unwrap_or(0) { reach.max(Some(part.end)) } else { reach }
            },
        );
        self.is_written || reach == Some(self.length)
    }
}

impl History {
    /// `texts` are the forms in which the model may have been sent `bytes`: as they are, and masked.
    pub fn familiarity(&self, path: String, bytes: &[u8], texts: &[&str], system: &str) -> Familiarity {
        let known = self.known.0.get(&path);
        let (otherwise, from) = match known {
            Some(known) if known.rewritten.is_some_and(|hash| hash == Hash::of(bytes)) => {
                (Familiarity::RewrittenByCommand, known.place + 1)
            }
            Some(known) if known.rewritten.is_some() || known.text != Seen::of(path, bytes).hash => {
                (Familiarity::Stale, known.place + 1)
            }
            Some(known) if known.is_whole(self.answered) => return Familiarity::Whole,
            _ => (Familiarity::Partial, 0),
        };
        if texts.iter().all(|text| text.trim().is_empty()) {
            return if otherwise == Familiarity::Stale { otherwise } else { Familiarity::Whole };
        }
        // It may have come in any other way: from a program, an MCP server, a search or the user's own message.
        let holds_it = |message: &str| texts.iter().any(|text| quotes(message, text));
        let is_quoted =
            self.originals.get(from..self.answered).unwrap_or_default().iter().any(|it| match &it.message {
                Message::User(content) => holds_it(&content.text),
                Message::ToolResult(result) => holds_it(&result.content.text),
                // A here-document is the model's own write.
                Message::Assistant(reply) => reply.calls().any(|call| {
                    let (tool, arguments) =
                        translate(&call.name, serde_json::from_str(&call.arguments).unwrap_or_default());
                    tool == "run_command" && arguments["command"].as_str().is_some_and(holds_it)
                }),
            });
        let is_quoted = is_quoted || (known.is_none() && holds_it(system));
        if is_quoted { Familiarity::Whole } else { otherwise }
    }
}

/// Whether all the lines of `text` follow each other in `message`, with or without line numbers.
fn quotes(message: &str, text: &str) -> bool {
    let text = text.trim_end().trim_start_matches('\n');
    let ends = [text.lines().next(), text.lines().next_back()];
    if message.len() < text.len() || !ends.into_iter().flatten().all(|line| message.contains(line.trim())) {
        return false;
    }
    let framed = |lines: &mut dyn Iterator<Item = &str>| -> String {
        std::iter::once("\n").chain(lines.flat_map(|line| [line.trim_end(), "\n"])).collect()
    };
    let wanted = framed(&mut text.lines());
    framed(&mut message.lines()).contains(&wanted) || framed(&mut message.lines().map(unnumbered)).contains(&wanted)
}

fn unnumbered(line: &str) -> &str {
    let number = line.trim_start();
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == number.len() { line } else { rest.strip_prefix(['\t', ':', '-', ' ']).unwrap_or(rest) }
}
