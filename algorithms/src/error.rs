//! The crate's one error.

/// Why a request cannot be planned, or a plan cannot be resized or recorded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// Fails with a cause.
pub(crate) fn refuse<T>(cause: impl Into<String>) -> Result<T, Error> {
    Err(Error(cause.into()))
}
