use std::{fmt::Display, io};

use crate::{NearMatches, checkpoint::Hash};

/// Why an operation was refused or failed. The text is shown as it is, so each names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("No folder is open. Open a folder and try again.")]
    NoRoots,
    #[error("{path} is outside the workspace{}. Use a path inside {roots}.", if *.through_link { ", through a symbolic link" } else { "" })]
    Outside { path: String, through_link: bool, roots: String },
    #[error("{path} is among the credentials and private state that no tool reads. Go on without it, or ask the user.")]
    Hidden { path: String },
    #[error("The path {path:?} cannot be used: {reason}.")]
    BadPath { path: String, reason: &'static str },
    #[error("{path} does not exist. {near}")]
    NotFound { path: String, near: Box<NearMatches> },
    #[error("{path} already exists. Edit it, or choose another name.")]
    AlreadyExists { path: String },
    #[error("{path} is a folder, not a file. List it, and name a file inside it.")]
    IsFolder { path: String },
    #[error("{path} is not a folder. Name a folder in its place.")]
    NotFolder { path: String },
    #[error("{path} is a pipe, socket, device or link, not a regular file. Name a regular file.")]
    NotRegular { path: String },
    #[error(
        "{path} has {size} bytes, over the limit of {limit}. Use a command on it, or raise the maxFileBytes setting."
    )]
    TooLarge { path: String, size: u64, limit: u64 },
    #[error("{path} is a binary file ({size} bytes), not text. Use a command that understands its format.")]
    Binary { path: String, size: usize },
    #[error("{path} is read-only, so it was not changed. Ask the user whether to make it writable.")]
    ReadOnly { path: String },
    #[error("{path} changed on disk after it was read, so nothing was written. Read it again, then redo the change.")]
    Changed { path: String },
    #[error("old_text was not found in {path}, so nothing changed. {advice}")]
    NoMatch { path: String, advice: String },
    #[error(
        "old_text matches {count} places in {path} (lines {lines}), so nothing changed. Add surrounding text to make \
         it unique, or set count (the first N, or -1 for all)."
    )]
    Ambiguous { path: String, count: usize, lines: String },
    #[error(
        "{path} is not UTF-8 and nothing names its encoding, so {character:?} cannot be written to it. Keep the new \
         text to ASCII by editing around such characters, or name the encoding in the editor or in .editorconfig."
    )]
    UnknownEncoding { path: String, character: char },
    #[error("{path} is in {encoding}, which has no {character:?}. Use an escape or another character.")]
    Unencodable { path: String, encoding: &'static str, character: char },
    /// An argument that cannot work, with the whole explanation.
    #[error("{0}")]
    BadRequest(String),
    #[error("The saved copy {hash} is {problem}, so that version of the file cannot be restored.")]
    LostBlob { hash: Hash, problem: &'static str },
    #[error("Cancelled.")]
    Cancelled,
    #[error("Could not {action} {subject}: {cause}.{}", remedy(.cause))]
    Io { action: &'static str, subject: String, cause: io::Error },
}

impl Error {
    /// For `map_err`: says what was being done, and to what.
    pub(crate) fn io(action: &'static str, subject: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, subject: subject.to_string(), cause }
    }
}

fn remedy(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => " Free some disk space and try again.",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => " Check its owner and permissions.",
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => " Check the name.",
        io::ErrorKind::ArgumentListTooLong => " Put the long text in a file instead.",
        _ => "",
    }
}
