//! Where results go.

use atomic_write_file::AtomicWriteFile;
use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-")
}

/// Prints a line for people. It goes to standard error if `json` takes standard output. A closed
/// pipe does not stop the run.
pub fn say(json: Option<&Path>, text: &str) {
    _ = match json.is_some_and(is_standard_output) {
        true => writeln!(io::stderr(), "{text}"),
        false => writeln!(io::stdout(), "{text}"),
    };
}

/// A file that is replaced whole. It is opened first, so that a place that cannot be written is
/// found before the run and not after it.
pub struct Destination<'a> {
    path: &'a Path,
    /// A device, a pipe or a descriptor has none, because it can only be added to.
    replacement: Option<AtomicWriteFile>,
}

impl<'a> Destination<'a> {
    pub fn open(path: Option<&'a Path>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        if is_standard_output(path) || path.starts_with("/dev") || path.starts_with("/proc") {
            return Ok(Some(Self { path, replacement: None }));
        }
        let file = AtomicWriteFile::open(path).map_err(|error| cannot_write(path, &error))?;
        Ok(Some(Self { path, replacement: Some(file) }))
    }

    /// `text` is called only if there is a destination.
    pub fn write(destination: Option<Self>, text: impl FnOnce() -> Result<String>) -> Result<()> {
        let Some(Self { path, replacement }) = destination else { return Ok(()) };
        let text = text()?;
        match replacement {
            Some(mut file) => writeln!(file, "{text}")
                .and_then(|()| file.commit())
                .map_err(|error| cannot_write(path, &error))?,
            None if is_standard_output(path) => _ = writeln!(io::stdout(), "{text}"),
            None => writeln!(File::options().append(true).open(path)?, "{text}")?,
        }
        Ok(())
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
