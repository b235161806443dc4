//! Where results go.

use std::{
    io::{self, Write},
    path::Path,
};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Replaces a file whole. An unwritable place is found before the run, and not after it.
pub struct Destination<'a>(&'a Path, Option<tempfile::NamedTempFile>);

impl<'a> Destination<'a> {
    pub fn open(path: Option<&'a Path>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        // A device, a pipe or a descriptor cannot be replaced, only added to.
        if path == Path::new("-") || path.starts_with("/dev") || path.starts_with("/proc") {
            return Ok(Some(Self(path, None)));
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name));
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
        let written =
            file.write_all((text()? + "\n").as_bytes()).and_then(|()| Ok(file.persist(path)?));
        Ok(written
            .map(drop)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }
}
