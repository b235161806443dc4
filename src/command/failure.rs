//! What the command says when it fails.

use crate::ErrorKind;
use std::{
    io::{self, Write},
    path::Path,
};

/// What to tell the user before exiting with 1.
pub struct Failure(pub String);

pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn shown(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

impl Failure {
    pub fn at(path: &Path) -> impl Fn(crate::Error) -> Self {
        move |error| Self(format!("{}: {}", shown(path), Self::from(error).0))
    }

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

/// Unlike `eprintln!`, this cannot panic on a closed pipe.
pub fn tell(kind: &str, text: &str) {
    _ = writeln!(io::stderr(), "{kind}: {text}");
}

pub fn to_json(value: &impl serde::Serialize) -> Result<String, Failure> {
    serde_json::to_string_pretty(value).map(|json| json + "\n").map_err(|e| Failure(e.to_string()))
}
