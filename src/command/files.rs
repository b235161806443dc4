//! Reads and writes files and the standard streams. A file is replaced atomically.

use super::failure::{Failure, is_stream};
use crate::MAX_MODULE_BYTES;
use atomic_write_file::AtomicWriteFile;
use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

/// How many symbolic links are followed from one path. Linux has the same limit.
const MAX_SYMLINKS: usize = 40;

/// Whether writing to one path would overwrite the other. That is not so for two names of one
/// device or pipe.
pub fn is_same(a: &Path, b: &Path) -> bool {
    // A file that does not exist yet has no canonical path.
    let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    resolve(a) == resolve(b) && !is_special_file(a)
}

/// Whether a path exists and is not a regular file, as with a device or a pipe.
fn is_special_file(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// Whether a path leads to one of this process's file descriptors, as `/dev/stdout` does. Whoever
/// opened that file chose whether to truncate it or to append, so it must not be replaced.
fn is_file_descriptor(path: &Path) -> bool {
    let follow_link = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let links = std::iter::successors(std::path::absolute(path).ok(), follow_link);
    let mut folders =
        links.take(MAX_SYMLINKS).filter_map(|link| link.parent()?.canonicalize().ok());
    folders.any(|folder| {
        folder.ends_with("fd") && (folder.starts_with("/dev") || folder.starts_with("/proc"))
    })
}

/// Reads a file, or standard input for `-`. It refuses more than `MAX_MODULE_BYTES`.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    read_limited(path).map_err(Failure::io("read", path))
}

fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    // One byte past the limit is enough to show that the input is too large.
    let limit = MAX_MODULE_BYTES as u64 + 1;
    let mut bytes = Vec::new();
    if is_stream(path) {
        io::stdin().take(limit).read_to_end(&mut bytes)?;
    } else {
        fs::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    }
    if bytes.len() > MAX_MODULE_BYTES {
        let cause = format!("the input is over the limit of {} MiB", MAX_MODULE_BYTES >> 20);
        return Err(io::Error::other(cause));
    }
    Ok(bytes)
}

/// Like `read`, for UTF-8 text.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    String::from_utf8(read(path)?)
        .map_err(|error| io::Error::other(format!("it is not UTF-8 text: {error}")))
        .map_err(Failure::io("read", path))
}

/// Writes to standard output. A closed pipe is not an error: a reader such as `head` closes it
/// once it has read enough.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(Failure::io("write", Path::new("standard output"))),
    }
}

/// Writes every output. If one cannot be written, no existing file is replaced.
pub fn write_all(outputs: &[(&Path, &[u8])]) -> Result<(), Failure> {
    // First write the regular files under temporary names.
    let mut staged = Vec::new();
    let mut streams = Vec::new();
    for &(path, bytes) in outputs {
        if is_stream(path) || is_file_descriptor(path) || is_special_file(path) {
            streams.push((path, bytes));
        } else {
            let file = stage(path, bytes).map_err(Failure::io("write", path))?;
            staged.push((path, file));
        }
    }
    // Streams, devices and pipes cannot be staged, so they are written directly.
    for (path, bytes) in streams {
        if is_stream(path) {
            print(bytes)?;
        } else {
            append(path, bytes).map_err(Failure::io("write", path))?;
        }
    }
    // Only now replace the regular files.
    for (path, file) in staged {
        file.commit().map_err(Failure::io("write", path))?;
    }
    Ok(())
}

/// Writes a temporary file that replaces `path` when it is committed.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<AtomicWriteFile> {
    // If the path is a symbolic link, its target is replaced and the link is kept.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut file = AtomicWriteFile::open(target)?;
    file.write_all(bytes)?;
    Ok(file)
}

fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::File::options().append(true).open(path)?.write_all(bytes)
}
