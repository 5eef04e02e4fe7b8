//! How a command ends.

/// The value is the exit code of the process.
#[derive(Debug, Clone, Copy)]
pub enum ExitReason {
    Done = 0,
    Failed = 1,
    Usage = 2,
    StoppedShort = 3,
    Cancelled = 130,
}

/// A mistake on the command line that the parser could not see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);
