//! What a call would do, worked out before anything is done.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use harness_workspace::checkpoint::Named;
use harness_workspace::shell::Analysis;
use harness_workspace::{PlannedChange, WorkspacePath};
use url::Url;

const MAX_NAMED_FILES: usize = 24;

/// Exactly what an approval covers.
pub(crate) enum Effect {
    /// It touches no file and starts nothing.
    None,
    /// The result reveals something of this path.
    Read(WorkspacePath),
    /// Each is to another file. They are made together or not at all.
    Write(Arc<[PlannedChange]>),
    /// The write cannot be worked out until the editor has saved this file.
    SaveFirst(WorkspacePath),
    Command(Box<ShellCommand>),
    /// A request that only fetches. Its host learns the whole address.
    Network {
        url: Url,
        is_redirect: bool,
    },
    /// A call to an MCP server, which may do anything.
    Mcp,
}

pub(crate) struct ShellCommand {
    pub line: String,
    pub cwd: WorkspacePath,
    pub analysis: Analysis,
}

impl ShellCommand {
    /// The files that words of the line name.
    pub fn named_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let quoted = ['"', '\''].into_iter().flat_map(|quote| self.line.split(quote).skip(1).step_by(2));
        let words = self.line.split(|c: char| c.is_whitespace() || "\"';|&<>()".contains(c)).chain(quoted);
        let words = words.filter(|word| !word.is_empty() && !word.starts_with('-')).take(MAX_NAMED_FILES);
        let paths: BTreeSet<_> = words.map(|word| self.cwd.absolute().join(word)).collect();
        paths.into_iter().filter(|path| path.is_file()).filter_map(|path| dunce::canonicalize(path).ok())
    }
}

impl Effect {
    pub fn write(change: PlannedChange) -> Self {
        Self::Write(Arc::new([change]))
    }

    /// Where in the workspace it acts.
    pub fn places(&self) -> Vec<&WorkspacePath> {
        match self {
            Self::None | Self::Network { .. } | Self::Mcp => Vec::new(),
            Self::Read(path) | Self::SaveFirst(path) => vec![path],
            Self::Write(changes) => changes.iter().map(PlannedChange::path).collect(),
            Self::Command(command) => vec![&command.cwd],
        }
    }

    pub fn only_reads(&self) -> bool {
        matches!(self, Self::None | Self::Read(_) | Self::Network { .. })
            || matches!(self, Self::Command(command) if command.analysis.is_read_only())
    }

    /// The paths that a command's line names.
    pub fn named(&self) -> Named {
        let Self::Command(command) = self else { return Named::default() };
        let written = command.analysis.parts.iter().flat_map(|part| part.writes.clone()).collect();
        Named { written, mentioned: command.named_files().collect() }
    }

    /// What it is known to do that restoring files cannot take back.
    pub fn irreversible(&self) -> Option<&'static str> {
        match self {
            Self::Command(command) => command.analysis.irreversible,
            Self::Mcp => Some("whatever the MCP server does outside the workspace"),
            _ => None,
        }
    }
}

/// The name that the editor and the log know a file by.
pub(crate) fn key_of(path: &WorkspacePath) -> String {
    path.absolute().to_string_lossy().into_owned()
}
