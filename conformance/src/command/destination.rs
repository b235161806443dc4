//! Where results go.

use atomic_write_file::AtomicWriteFile;
use std::{
    io::{self, Write},
    path::Path,
};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Replaces a file whole. An unwritable place is found before the run, and not after it.
pub struct Destination<'a>(&'a Path, Option<AtomicWriteFile>);

impl<'a> Destination<'a> {
    pub fn open(path: Option<&'a Path>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        // A device, a pipe or a descriptor cannot be replaced, only added to.
        if path == Path::new("-") || path.starts_with("/dev") || path.starts_with("/proc") {
            return Ok(Some(Self(path, None)));
        }
        let file = AtomicWriteFile::open(path);
        Ok(Some(Self(
            path,
            Some(file.map_err(|error| format!("cannot write {}: {error}", path.display()))?),
        )))
    }

    pub fn write(destination: Option<Self>, text: impl FnOnce() -> Result<String>) -> Result<()> {
        let Some(Self(path, file)) = destination else { return Ok(()) };
        let Some(mut file) = file else {
            match path == Path::new("-") {
                true => _ = writeln!(io::stdout(), "{}", text()?),
                false => {
                    writeln!(std::fs::File::options().append(true).open(path)?, "{}", text()?)?
                }
            }
            return Ok(());
        };
        let written = file.write_all((text()? + "\n").as_bytes()).and_then(|()| file.commit());
        Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }
}
