//! Validation by a `spirv-val` program that the user names.

use super::verdict::Verdict;
use crate::{
    error::{Error, ErrorKind, Result},
    options::TargetEnv,
};
use std::{
    io::{self, Write},
    path::Path,
    process::{Command, Output},
};

pub fn judge(program: &Path, words: &[u32], env: Option<TargetEnv>) -> Result<Verdict> {
    let name = program.display();
    let output = run(program, words, env).map_err(|error| {
        Error::new(ErrorKind::Tool, format!("cannot run the validator {name}: {error}"))
    })?;
    if output.status.success() {
        return Ok(Verdict::Valid);
    }
    let printed = [output.stderr, output.stdout].concat();
    let complaint = String::from_utf8_lossy(&printed);
    Ok(Verdict::Invalid(format!("{name} ({}) {}", output.status, complaint.trim())))
}

fn run(program: &Path, words: &[u32], env: Option<TargetEnv>) -> io::Result<Output> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut file = tempfile::Builder::new().suffix(".spv").tempfile()?;
    file.write_all(&bytes)?;
    let mut command = Command::new(program);
    if let Some(env) = env {
        command.arg("--target-env").arg(env.to_string());
    }
    // Which buffer layouts are legal depends on device features that the linker cannot see, so the
    // most lenient rules apply.
    command.arg("--scalar-block-layout").arg(file.path()).output()
}
