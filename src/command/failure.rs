//! The command's error messages, and how they are printed.

use crate::ErrorKind;
use std::{
    io::{self, Write},
    path::Path,
};

/// The message that the command prints before it exits with 1.
pub struct Failure(pub String);

/// Whether a path is `-`, which stands for standard input or standard output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// An input's path as messages show it.
pub fn shown(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Fails with all of these messages, unless there are none.
pub fn fail_if_any(errors: &[String]) -> Result<(), Failure> {
    if errors.is_empty() { Ok(()) } else { Err(Failure(errors.join("\nerror: "))) }
}

impl Failure {
    /// For `map_err`: puts a file's name in front of an error about its contents.
    pub fn at(path: &Path) -> impl Fn(crate::Error) -> Self {
        move |error| {
            let Self(message) = Self::from(error);
            Self(format!("{}: {message}", shown(path)))
        }
    }

    /// For `map_err`: describes an I/O error, as in "cannot read a.spv: ...".
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| Self(format!("cannot {verb} {}: {error}", shown(path)))
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        let blame = match error.kind() {
            ErrorKind::Input => "\nnote: the fault is in the input",
            ErrorKind::Target => {
                "\nnote: the fault is in the target or flags chosen for this input"
            }
            ErrorKind::Linker => "\nnote: the fault is in the linker, not the input",
            ErrorKind::Tool => "",
        };
        Self(format!("{error}{blame}"))
    }
}

/// Prints `kind: text` to standard error. Unlike `eprintln!`, it does not panic on a closed pipe.
pub fn tell(kind: &str, text: &str) {
    _ = writeln!(io::stderr(), "{kind}: {text}");
}

/// Indented JSON that ends with a newline.
pub fn to_json(value: &impl serde::Serialize) -> Result<String, Failure> {
    let json = serde_json::to_string_pretty(value).map_err(|error| Failure(error.to_string()))?;
    Ok(json + "\n")
}
