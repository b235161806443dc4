//! The error type. An error has a cause and a kind, and may have a place and a remedy.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A place in the input. It displays as in "`blur` (blur.comp:41)".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The function's name, or its id as `%12`.
    pub function: Option<String>,
    /// The source file, if the input is text or has debug information.
    pub file: Option<String>,
    /// The line in that file, counted from 1.
    pub line: Option<u32>,
}

impl Place {
    pub(crate) fn new(function: Option<String>, location: Option<(String, u32)>) -> Self {
        let (file, line) = location.unzip();
        Self { function, file, line }
    }

    /// The position as `file:line`, if both are known.
    pub(crate) fn location(&self) -> Option<String> {
        Some(format!("{}:{}", self.file.as_ref()?, self.line?))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.function, self.location()) {
            (Some(function), Some(location)) => write!(f, "`{function}` ({location})"),
            (Some(function), None) => write!(f, "`{function}`"),
            (None, location) => f.write_str(&location.unwrap_or_default()),
        }
    }
}

/// What has to change for an [`Error`] to go away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The module, source text, symbol or profile is malformed, or asks for something impossible.
    Input,
    /// The input is valid, but cannot be linked for this target or with these options.
    Target,
    /// The validator could not be run, or a translator does not support the input.
    Tool,
    /// This library turned valid input into invalid output, which is a bug in it.
    Linker,
}

impl ErrorKind {
    /// `input`, `target`, `tool` or `linker`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Target => "target",
            Self::Tool => "tool",
            Self::Linker => "linker",
        }
    }
}

/// Why something could not be read or linked. It displays as its message, followed by its help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    place: Option<Box<Place>>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, place: None }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn target(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Target, message)
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Puts `context: ` in front of the message.
    pub(crate) fn within(self, context: &str) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// Records the place for `place()`. The message is not changed.
    pub(crate) fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    /// The place in the input that the error is about, if there is a single one.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_deref()
    }

    /// What has to change for the error to go away.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong, including the place if there is one.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How to fix it, if there is a suggestion.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(help) = &self.help {
            write!(f, "\nhelp: {help}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// The error for a language that needs a Cargo feature that this build does not have.
#[cfg(not(all(feature = "spirv-tools", feature = "naga")))]
pub(crate) fn missing(feature: &str) -> Error {
    Error::new(ErrorKind::Tool, "this build lacks that language")
        .with_help(format!("enable the `{feature}` feature"))
}
