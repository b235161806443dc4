//! Files and standard streams. A file is replaced whole or not at all.

use super::failure::{Failure, is_stream};
use crate::MAX_MODULE_BYTES;
use atomic_write_file::AtomicWriteFile;
use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

/// Whether writing one would destroy the other. Two names for a device or a pipe do no harm.
pub fn is_same(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    resolved(a) == resolved(b) && fs::metadata(a).map_or(true, |found| found.is_file())
}

/// Whether a path names a file that this process has open, as `/dev/stdout` does. Someone else
/// chose what becomes of that file's contents.
fn is_open_already(path: &Path) -> bool {
    let hops = std::iter::successors(std::path::absolute(path).ok(), |own| {
        Some(own.parent()?.join(own.read_link().ok()?))
    });
    let is_descriptors = |folder: PathBuf| {
        folder.ends_with("fd") && (folder.starts_with("/dev") || folder.starts_with("/proc"))
    };
    hops.take(40).filter_map(|own| own.parent()?.canonicalize().ok()).any(is_descriptors)
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let (mut bytes, limit) = (Vec::new(), MAX_MODULE_BYTES as u64 + 1);
    let outcome = match is_stream(path) {
        true => io::stdin().take(limit).read_to_end(&mut bytes),
        false => fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    outcome.map_err(Failure::io("read", path))?;
    if bytes.len() > MAX_MODULE_BYTES {
        let cause = format!("the input is over the limit of {} MiB", MAX_MODULE_BYTES >> 20);
        return Err(Failure::io("read", path)(io::Error::other(cause)));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String, Failure> {
    let text = String::from_utf8(read(path)?);
    text.map_err(|error| {
        Failure::io("read", path)(io::Error::other(format!("it is not UTF-8 text: {error}")))
    })
}

/// A reader that has gone, as `head` does, wanted no more.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(Failure::io("write", Path::new("standard output"))),
    }
}

/// Writes every file, or, if one cannot be written, replaces none.
pub fn write_all(outputs: &[(&Path, &[u8])]) -> Result<(), Failure> {
    let mut staged = Vec::new();
    let mut streams = Vec::new();
    for &(path, bytes) in outputs {
        // A device or a pipe cannot be replaced, only written to.
        if is_stream(path)
            || is_open_already(path)
            || fs::metadata(path).is_ok_and(|found| !found.is_file())
        {
            streams.push((path, bytes));
        } else {
            // A link is followed, and not replaced.
            let file = AtomicWriteFile::open(fs::canonicalize(path).as_deref().unwrap_or(path));
            let file = file.and_then(|mut file| file.write_all(bytes).map(|()| file));
            staged.push((file.map_err(Failure::io("write", path))?, path));
        }
    }
    for (path, bytes) in streams {
        if is_stream(path) {
            print(bytes)?
        } else {
            fs::File::options()
                .append(true)
                .open(path)
                .and_then(|mut file| file.write_all(bytes))
                .map_err(Failure::io("write", path))?
        }
    }
    staged
        .into_iter()
        .try_for_each(|(file, path)| file.commit().map_err(Failure::io("write", path)))
}
