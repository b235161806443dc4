//! Runs the chosen validator, and says whose fault an invalid output is.

use super::{external, verdict::Verdict};
use crate::{
    error::{Error, ErrorKind, Result},
    options::{Options, Validation},
};

fn judge(words: &[u32], options: &Options) -> Result<Verdict> {
    let env = options.target.environment();
    match &options.validation {
        Validation::Skip => Ok(Verdict::Valid),
        Validation::External(program) => external::judge(program, words, env),
        #[cfg(feature = "spirv-tools")]
        Validation::Embedded => Ok(super::embedded::judge(words, env)),
        #[cfg(not(feature = "spirv-tools"))]
        Validation::Embedded => {
            Err(Error::new(ErrorKind::Tool, "this build has no embedded validator").with_help(
                "enable the `spirv-tools` feature, name a spirv-val, or skip validation",
            ))
        }
    }
}

/// Gives a note if the output could not be judged. `input` gives the module as it would be if its
/// collectives did nothing.
pub fn output(
    words: &[u32],
    input: impl FnOnce() -> Vec<u32>,
    options: &Options,
) -> Result<Option<String>> {
    let complaint = match judge(words, options)? {
        Verdict::Valid => return Ok(None),
        Verdict::Unjudged(note) => return Ok(Some(note)),
        Verdict::Invalid(complaint) => complaint,
    };
    Err(match judge(&input(), options)? {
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
