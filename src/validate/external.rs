//! Validation by a `spirv-val` program.

use super::verdict::Verdict;
use crate::{
    error::{Error, ErrorKind, Result},
    options::TargetEnv,
};
use std::{io::Write, path::Path, process::Command};

pub fn judge(program: &Path, words: &[u32], env: Option<TargetEnv>) -> Result<Verdict> {
    let run = || {
        let mut file = tempfile::Builder::new().suffix(".spv").tempfile()?;
        file.write_all(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())?;
        let mut command = Command::new(program);
        command.args(env.iter().flat_map(|env| ["--target-env".to_owned(), env.to_string()]));
        command.arg("--scalar-block-layout").arg(file.path()).output()
    };
    let output = run().map_err(|error| {
        Error::new(
            ErrorKind::Tool,
            format!("cannot run the validator {}: {error}", program.display()),
        )
    })?;
    let said = [output.stderr, output.stdout].concat();
    let said = String::from_utf8_lossy(&said);
    Ok(match output.status.success() {
        true => Verdict::Valid,
        false => {
            Verdict::Invalid(format!("{} ({}) {}", program.display(), output.status, said.trim()))
        }
    })
}
