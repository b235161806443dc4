//! Validates the output, and on failure finds out whether the input or the linker is to blame.

use crate::{
    Error, ErrorKind, Options, TargetEnv, Validation, capabilities,
    error::Result,
    find::Found,
    module::{Module, encode},
    splice::Splice,
};
use spirv_group_builtins::spirv::Op;
use std::{io::Write, path::Path, process::Command};

enum Verdict {
    Valid,
    Invalid(String),
    /// The module is newer than the validator. The text is a note for the user.
    #[cfg_attr(not(feature = "spirv-tools"), expect(dead_code))]
    Unjudged(String),
}

/// Gives a note if the output could not be judged.
pub fn output(
    words: &[u32],
    input: &Module,
    found: &Found,
    options: &Options,
) -> Result<Option<String>> {
    let judge = |words: &[u32]| match &options.validation {
        Validation::Skip => Ok(Verdict::Valid),
        Validation::Embedded => embedded::judge(words, options.target.env),
        Validation::External(program) => external(program, words, options.target.env),
    };
    let complaint = match judge(words)? {
        Verdict::Valid => return Ok(None),
        Verdict::Unjudged(note) => return Ok(Some(note)),
        Verdict::Invalid(complaint) => complaint,
    };
    let verdict = match found.is_empty() {
        true => Verdict::Invalid(complaint.clone()),
        false => judge(&without_collectives(input, found, words[1]))?,
    };
    Err(match verdict {
        Verdict::Invalid(complaint) => {
            Error::input(format!("the input is invalid, whatever its collectives: {complaint}"))
                .with_help(
                    "fix the input; if it is newer than the validator, pass --spirv-val PATH or \
                 --skip-validation",
                )
        }
        _ => Error::new(ErrorKind::Linker, format!("the linker's output is invalid: {complaint}"))
            .with_help("please report this, with the input and the flags"),
    })
}

/// The input as it would be if its collectives did nothing, in the output's version.
fn without_collectives(input: &Module, found: &Found, version: u32) -> Vec<u32> {
    let mut splice = Splice::new(input);
    for site in &found.sites {
        let old = site.place.instruction;
        // Each operand stays in use, so that one which is out of scope is still the input's fault.
        let mut words = Vec::new();
        if site.call.result.is_some() {
            let same = |id: &&spirv_group_builtins::Id| input.type_of(**id) == Some(old.id(1));
            words = match site.arguments.iter().find(same) {
                Some(value) => encode(Op::CopyObject, [old.word(1), old.word(2), value.0]),
                None => encode(Op::Undef, [old.word(1), old.word(2)]),
            };
        }
        splice.replace(old, words);
    }
    splice.remove_unlinked_parts(found, &capabilities::unneeded(input, found, None));
    let mut words = splice.finish();
    words[1] = version;
    words
}

fn external(program: &Path, words: &[u32], env: Option<TargetEnv>) -> Result<Verdict> {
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

#[cfg(not(feature = "spirv-tools"))]
mod embedded {
    use super::*;

    pub fn judge(_: &[u32], _: Option<TargetEnv>) -> Result<Verdict> {
        Err(Error::new(ErrorKind::Tool, "this build has no embedded validator")
            .with_help("enable the `spirv-tools` feature, name a spirv-val, or skip validation"))
    }
}

#[cfg(feature = "spirv-tools")]
pub(crate) mod embedded;
