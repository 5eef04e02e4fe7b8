//! Reads one instruction file.

use std::io::Read;
use std::path::{Path, PathBuf};

use harness_protocol::{InstructionState, Level, Notice};
use harness_workspace::checkpoint::Hash;
use harness_workspace::text::{Flaw, Typed, to_lf};
use serde_json::Value;

use crate::catalog::AllowedTools;
use crate::config::front_matter::FrontMatter;
use crate::error::{Error, Result};

pub(super) const USER_SCOPE: &str = "the user's own, for every workspace";
pub(super) const WORKSPACE_SCOPE: &str = "applies to the whole workspace";

const LABEL_KEYS: &[&str] = &["description", "applyTo", "globs"];
/// Read beyond the size limit, so that a `tools` list counts however low the limit is.
const FRONT_MATTER_BYTES: u64 = 64 << 10;

#[derive(Debug, Clone)]
pub(crate) struct InstructionSource {
    pub path: PathBuf,
    pub shown: String,
    /// Where it applies, in words.
    pub scope: String,
    pub bytes: u64,
    pub state: InstructionState,
    pub tools: Result<Option<Vec<String>>>,
    /// Says that some characters were lost in reading it.
    pub(super) warning: Option<Notice>,
    pub(super) body: String,
    label: String,
}

impl InstructionSource {
    pub(super) fn read(path: &Path, shown: String, scope: String, max_bytes: u64) -> Result<Self> {
        let mut start = Vec::new();
        let size = std::fs::File::open(path).and_then(|file| {
            let size = file.metadata()?.len();
            file.take(max_bytes.saturating_add(FRONT_MATTER_BYTES)).read_to_end(&mut start).map(|_| size)
        });
        let bytes = size.map_err(|error| Error::in_file(path, None, format!("it cannot be read: {error}.")))?;
        let is_partial = (start.len() as u64) < bytes;
        let Typed { text, flaw } = Typed::decode(&start);
        let fault = |wanted| {
            flaw.filter(|(_, flaw)| *flaw == wanted).map(|(line, flaw)| Error::in_file(path, Some(line), flaw))
        };
        let binary = fault(Flaw::Binary);
        let text = &*to_lf(if binary.is_some() { "" } else { &text });
        let matter = FrontMatter::of(text);
        // What is not text may hold a `tools` list, so going on without it could permit more than its author meant.
        let tools = binary.map_or_else(|| matter.as_ref().map_or(Ok(None), |matter| declared_tools(path, matter)), Err);
        // A partial read may end inside a character.
        let warning = fault(Flaw::OtherEncoding).filter(|_| !is_partial);
        let warning = warning.map(|Error { notice, .. }| Notice { level: Level::Warning, ..notice });
        // Without a key that we know, the dashes may be a horizontal rule.
        let matter =
            matter.filter(|matter| LABEL_KEYS.iter().chain(&["tools", "alwaysApply"]).any(|key| matter.has(key)));
        let matter = matter.filter(|matter| matter.body.is_some());
        let labels = matter
            .iter()
            .flat_map(|matter| LABEL_KEYS.iter().filter_map(|key| Some(format!("{key}: {}\n", matter.text(key)?))));
        let label = labels.collect();
        let whole = matter.and_then(|matter| matter.body).unwrap_or(text).trim();
        let (body, state) = if whole.len() as u64 > max_bytes || is_partial {
            let kept = &whole[..whole.floor_char_boundary(max_bytes as usize)];
            (
                format!(
                    "{}\n[The rest of this file was cut for size.]",
                    kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines)
                ),
                InstructionState::Cut,
            )
        } else {
            (whole.to_owned(), InstructionState::Sent)
        };
        Ok(Self { path: path.to_owned(), shown, scope, bytes, state, tools, warning, body, label })
    }

    pub fn is_sent(&self) -> bool {
        matches!(self.state, InstructionState::Sent | InstructionState::Cut)
    }

    /// Whether this file already says all that `later` does, wherever `later` applies.
    pub(super) fn covers(&self, later: &Self) -> bool {
        let reaches = self.scope == later.scope || [USER_SCOPE, WORKSPACE_SCOPE].contains(&self.scope.as_str());
        self.body == later.body && reaches && (self.label.is_empty() || self.label == later.label)
    }

    pub fn hash(&self) -> Hash {
        Hash::of(self.render().as_bytes())
    }

    pub fn render(&self) -> String {
        format!("## {} ({})\n{}{}\n", self.shown, self.scope, self.label, self.body)
    }

    /// The Markdown files that it pulls in with a line such as `@docs/style.md`, as a `CLAUDE.md` does.
    pub(super) fn imports(&self) -> Vec<PathBuf> {
        let named =
            self.body.lines().filter_map(|line| line.trim().strip_prefix('@')).filter(|name| name.ends_with(".md"));
        named.map(|name| self.path.with_file_name(name)).filter(|path| path.is_file()).collect()
    }
}

fn declared_tools(path: &Path, matter: &FrontMatter<'_>) -> Result<Option<Vec<String>>> {
    let wrong = |word: &str, cause: &str| Error::in_file(path, Some(matter.line_of("tools", word)), cause);
    let not_a_list = || wrong("", "`tools` must be a list, such as `tools: [read, search]`.");
    let items = match matter.values("tools").collect::<Vec<_>>()[..] {
        [] => return Ok(None),
        _ if matter.body.is_none() => return Err(wrong("", "the front matter needs a closing `---` line.")),
        [Ok(Value::Array(items))] => items,
        [_] => return Err(not_a_list()),
        _ => return Err(wrong("", "`tools` is given more than once.")),
    };
    let checked = items.iter().map(|item| {
        let entry = item.as_str().ok_or_else(not_a_list)?;
        AllowedTools::check_entry(entry).map(|()| entry.to_owned()).map_err(|cause| wrong(entry, &cause))
    });
    checked.collect::<Result<_>>().map(Some)
}
