//! What a command line would do, worked out without running it.
//!
//! Two kinds of answer come from here. [`Part::read_only`] and [`Part::has_prefix`] let a command run unasked, so they
//! are proofs: whatever is not understood is false. The other answers only add caution, so they are best guesses.

mod bash;
mod danger;
mod disk;
mod expand;
mod irreversible;
mod judge;
mod lex;
mod options;
mod powershell;
mod prefix;
mod proof;
mod quote;
mod statements;
mod wrappers;
mod writes;

use std::path::{Path, PathBuf};

use crate::Workspace;
use disk::BoundedDisk;
use judge::Judge;
pub use quote::quote;
use wrappers::Invocation;

/// The language of a command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

impl Dialect {
    /// The language of [`Shell::system`](crate::process::Shell::system).
    pub fn system() -> Self {
        if cfg!(windows) { Self::PowerShell } else { Self::Bash }
    }
}

/// The findings for a whole line.
#[derive(Debug, Clone, Default)]
pub struct Analysis {
    /// Every simple command, at any depth. Never empty.
    pub parts: Vec<Part>,
    /// Why the line is on the hard deny-list, such as "it removes the home folder".
    pub danger: Option<&'static str>,
    /// An effect that restoring files cannot undo, such as "it pushes to a remote repository".
    pub irreversible: Option<&'static str>,
}

impl Analysis {
    pub fn is_read_only(&self) -> bool {
        self.parts.iter().all(|part| part.read_only)
    }
}

/// One simple command, or a piece of syntax that is not understood.
#[derive(Debug, Clone, Default)]
pub struct Part {
    pub text: String,
    /// Proved to change nothing, and to read only workspace files that are not withheld.
    pub read_only: bool,
    /// The withheld files that it names or would read, as far as can be told.
    pub reads: Vec<PathBuf>,
    /// The absolute paths that it visibly writes, moves or removes. A folder stands for all that it holds.
    pub writes: Vec<PathBuf>,
    /// The literal words that it starts with. Empty if no allow rule may cover it.
    leading: Vec<String>,
    /// The command itself, and each one that it starts.
    calls: Vec<Invocation>,
}

/// Analyses `line` as if it ran in `cwd`. `withhold` picks the absolute paths that must not be read unasked.
///
/// This blocks: it may walk folders and ask git which files a command would show.
pub fn analyze(
    line: &str,
    dialect: Dialect,
    cwd: &Path,
    workspace: &Workspace,
    withhold: &(dyn Fn(&Path) -> bool + Sync),
) -> Analysis {
    let mut judge = Judge::new(BoundedDisk::new(workspace, withhold));
    judge.script(line, dialect, dunce::canonicalize(cwd).ok());
    judge.finish(line)
}
