use harness_protocol::{Fix, Notice};

/// A failure in words for whoever has to act on it: the user, or the model when a tool fails.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", .0.text)]
pub struct Error(pub Notice);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(text: impl Into<String>) -> Self {
        Self(Notice::error(text))
    }

    #[must_use]
    pub(crate) fn with_fix(self, fix: Fix) -> Self {
        Self(self.0.with_fix(fix))
    }

    /// A mistake in a file that the user wrote, with a fix that opens it there.
    pub(crate) fn in_file(path: &std::path::Path, line: Option<usize>, cause: impl std::fmt::Display) -> Self {
        // A parser may quote the whole of a wrong value.
        let (path, cause) = (path.display().to_string(), harness_workspace::text::shorten(&cause.to_string(), 1000));
        let place = line.map_or_else(|| path.clone(), |line| format!("{path}:{line}"));
        Self::new(format!("{place}: {cause}")).with_fix(Fix::OpenFile { path, line: line.map(|line| line as u32) })
    }
}

impl From<harness_workspace::Error> for Error {
    fn from(error: harness_workspace::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<harness_model::ModelError> for Error {
    fn from(error: harness_model::ModelError) -> Self {
        Self(error.notice())
    }
}
