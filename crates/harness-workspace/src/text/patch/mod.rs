//! The patch format that OpenAI's models write, from `*** Begin Patch` to `*** End Patch`.

mod placing;

use super::{shorten, to_lf};
use crate::Error;

/// Files and hunks together. Each hunk is searched for in its whole file.
const MAX_PARTS: usize = 1000;

/// What a patch does to one file.
#[derive(Debug, Clone, PartialEq)]
pub struct FilePatch {
    pub path: String,
    pub action: PatchAction,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PatchAction {
    Add { content: String },
    Delete,
    Update { hunks: Vec<PatchHunk>, move_to: Option<String> },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PatchHunk {
    /// Lines that come before it, such as a class and then a method.
    anchors: Vec<String>,
    /// Each line with its line break, after its sign: a space, `-` or `+`.
    lines: Vec<(char, String)>,
    ends_file: bool,
}

impl PatchHunk {
    /// The lines that it expects.
    pub fn old_text(&self) -> String {
        self.without('+')
    }

    /// The lines that it leaves.
    pub fn new_text(&self) -> String {
        self.without('-')
    }

    fn without(&self, sign: char) -> String {
        self.lines.iter().filter(|line| line.0 != sign).map(|line| line.1.as_str()).collect()
    }

    #[must_use]
    pub fn map_text(&self, change: impl Fn(&str) -> String) -> Self {
        Self {
            anchors: self.anchors.iter().map(|anchor| change(anchor)).collect(),
            lines: self.lines.iter().map(|(sign, line)| (*sign, change(line))).collect(),
            ends_file: self.ends_file,
        }
    }
}

/// The files of a patch, in its order. A patch without its last line may have been cut off, and is refused.
pub fn parse_patch(patch: &str) -> Result<Vec<FilePatch>, Error> {
    let patch = to_lf(patch);
    let lines: Vec<_> = patch.trim().split('\n').collect();
    let body = match &lines[..] {
        [first, body @ .., last] if first.trim() == "*** Begin Patch" && last.trim() == "*** End Patch" => body,
        _ => return Err(refusal("It must start with the line `*** Begin Patch` and end with `*** End Patch`.")),
    };
    let (mut files, mut parts) = (Vec::new(), 0);
    for section in body.chunk_by(|_, next| header(next).is_none()) {
        // Blank lines between files belong to neither.
        let Some(last) = section.iter().rposition(|line| !line.is_empty()) else { continue };
        let (path, action) = header(section[0]).ok_or_else(|| {
            misplaced(section[0], "A file starts with `*** Add File: `, `*** Update File: ` or `*** Delete File: `.")
        })?;
        let action = read_body(action, &section[1..=last])?;
        parts += 1 + if let PatchAction::Update { hunks, .. } = &action { hunks.len() } else { 0 };
        if parts > MAX_PARTS {
            return Err(refusal("It has over 1,000 files and hunks. Split it."));
        }
        files.push(FilePatch { path: path.to_owned(), action });
    }
    if files.is_empty() { Err(refusal("It names no file.")) } else { Ok(files) }
}

fn header(line: &str) -> Option<(&str, PatchAction)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(" File:")?;
    let action = match verb {
        "Add" => PatchAction::Add { content: String::new() },
        "Delete" => PatchAction::Delete,
        "Update" => PatchAction::Update { hunks: Vec::new(), move_to: None },
        _ => return None,
    };
    Some((path.trim(), action))
}

fn read_body(mut action: PatchAction, lines: &[&str]) -> Result<PatchAction, Error> {
    for &line in lines {
        match &mut action {
            PatchAction::Delete => return Err(misplaced(line, "A deletion has no lines.")),
            PatchAction::Add { content } => {
                let added = line.strip_prefix('+').or(line.is_empty().then_some(""));
                content
                    .extend([added.ok_or_else(|| misplaced(line, "Each line of a new file starts with `+`."))?, "\n"]);
            }
            PatchAction::Update { hunks, move_to } => match line.strip_prefix("*** Move to:") {
                Some(path) if hunks.is_empty() => *move_to = Some(path.trim().to_owned()),
                _ => add_to_hunks(hunks, line)?,
            },
        }
    }
    if let PatchAction::Update { hunks, move_to } = &mut action {
        hunks.retain(|hunk| !hunk.lines.is_empty());
        if hunks.is_empty() && move_to.is_none() {
            return Err(refusal("A file to update has no lines."));
        }
    }
    Ok(action)
}

fn add_to_hunks(hunks: &mut Vec<PatchHunk>, line: &str) -> Result<(), Error> {
    let anchor = line.strip_prefix("@@").map(anchor_in);
    let mut hunk = hunks.pop_if(|hunk| anchor.is_none() || hunk.lines.is_empty()).unwrap_or_default();
    match (anchor, line.chars().next()) {
        (Some(anchor), _) => hunk.anchors.extend((!anchor.is_empty()).then(|| anchor.to_owned())),
        (_, Some(sign @ (' ' | '-' | '+'))) => hunk.lines.push((sign, format!("{}\n", &line[1..]))),
        (_, None) => hunk.lines.push((' ', "\n".to_owned())),
        _ if line.trim_end() == "*** End of File" => hunk.ends_file = true,
        _ => return Err(misplaced(line, "Each line of a hunk starts with a space, `-` or `+`.")),
    }
    hunks.push(hunk);
    Ok(())
}

/// The header of a unified diff, `@@ -1,3 +1,4 @@`, names no line. Its numbers are too often wrong to use.
fn anchor_in(header: &str) -> &str {
    let is_numbers = |text: &str| text.chars().all(|c| c.is_ascii_digit() || " -+,.".contains(c));
    let (first, _) = header.split_once("@@").unwrap_or((header, ""));
    if is_numbers(first) { "" } else { header.trim_end().trim_end_matches("@@").trim() }
}

fn misplaced(line: &str, rule: &str) -> Error {
    refusal(&format!("The line `{}` is out of place. {rule}", shorten(line, 80)))
}

fn refusal(cause: &str) -> Error {
    Error::BadRequest(format!("The patch cannot be read, so nothing changed. {cause}"))
}
