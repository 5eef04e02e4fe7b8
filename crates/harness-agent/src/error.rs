use harness_protocol::{Fix, Notice};

/// A failure in words for whoever has to act on it: the user, or the model when a tool fails.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", .notice.text)]
pub struct Error {
    pub kind: FailureKind,
    pub notice: Notice,
}

/// What a caller can do something about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// A task, a compaction or a revert of this process holds the conversation. It is free when that ends.
    Busy,
    /// The conversation is not saved here.
    NotFound,
    Other,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(text: impl Into<String>) -> Self {
        Notice::error(text).into()
    }

    #[must_use]
    pub(crate) fn of_kind(self, kind: FailureKind) -> Self {
        Self { kind, ..self }
    }

    #[must_use]
    pub(crate) fn with_fix(self, fix: Fix) -> Self {
        Self { notice: self.notice.with_fix(fix), ..self }
    }

    /// A mistake in a file that the user wrote, with a fix that opens it there.
    pub(crate) fn in_file(path: &std::path::Path, line: Option<usize>, cause: impl std::fmt::Display) -> Self {
        // A parser may quote the whole of a wrong value.
        let (path, cause) = (path.display().to_string(), harness_workspace::text::shorten(&cause.to_string(), 1000));
        let place = line.map_or_else(|| path.clone(), |line| format!("{path}:{line}"));
        Self::new(format!("{place}: {cause}")).with_fix(Fix::OpenFile { path, line: line.map(|line| line as u32) })
    }
}

impl From<Notice> for Error {
    fn from(notice: Notice) -> Self {
        Self { kind: FailureKind::Other, notice }
    }
}

impl From<harness_workspace::Error> for Error {
    fn from(error: harness_workspace::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<harness_model::ModelError> for Error {
    fn from(error: harness_model::ModelError) -> Self {
        error.notice().into()
    }
}
