//! Runs the chosen validator, and says whose fault an invalid output is.

use super::{external, verdict::Verdict};
use crate::{
    error::{Error, ErrorKind, Result},
    options::{Options, Validation},
};

/// How an error's message starts when the input is to blame.
pub const INVALID_INPUT: &str = "the input is invalid, whatever its collectives: ";

fn judge(words: &[u32], options: &Options) -> Result<Verdict> {
    let env = options.target.environment();
    match &options.validation {
        Validation::Skip => Ok(Verdict::Valid),
        Validation::External(program) => external::judge(program, words, env),
        #[cfg(feature = "spirv-tools")]
        Validation::Embedded => Ok(super::embedded::judge(words, env)),
        #[cfg(not(feature = "spirv-tools"))]
        Validation::Embedded => {
            let help = "enable the `spirv-tools` feature, name a spirv-val, or skip validation";
            Err(Error::new(ErrorKind::Tool, "this build has no embedded validator").with_help(help))
        }
    }
}

/// Validates a linked module, in which the linker added the ids from `first_added` up.
///
/// If the validator cannot judge the whole module, only the added code is validated, and the result
/// is a note that says so. If the module is invalid, `without_collectives` is asked for the input
/// with its collectives taken out, which shows whether the bodies are at fault.
pub fn output(
    words: &[u32],
    first_added: u32,
    without_collectives: impl FnOnce() -> Vec<u32>,
    options: &Options,
) -> Result<Option<String>> {
    let output_complaint = match judge(words, options)? {
        Verdict::Valid => return Ok(None),
        Verdict::Unjudged(note) => {
            validate_additions(words, first_added, options)?;
            return Ok(Some(note));
        }
        Verdict::Invalid(complaint) => complaint,
    };
    let Verdict::Invalid(input_complaint) = judge(&without_collectives(), options)? else {
        return Err(linker_fault(&output_complaint));
    };
    let help = "fix the input; if it is newer than the validator, pass --spirv-val PATH or --skip-validation";
    Err(Error::input(format!("{INVALID_INPUT}{input_complaint}")).with_help(help))
}

/// Keeps an error that calls the input invalid only if the validator also refuses the input as given.
///
/// [`output`] judges a copy of the input that the linker has already edited. If the original is
/// valid, then one of those edits broke it, and the fault is the linker's.
pub fn confirm_blame(error: Error, original: &[u32], options: &Options) -> Error {
    let Some(complaint) = error.message().strip_prefix(INVALID_INPUT) else { return error };
    match judge(original, options) {
        Ok(Verdict::Valid) => linker_fault(complaint),
        _ => error,
    }
}

/// Validates a module that the linker wrote entirely by itself.
#[cfg(feature = "naga")]
pub fn linker_code(words: &[u32], options: &Options) -> Result<()> {
    match judge(words, options)? {
        Verdict::Invalid(complaint) => Err(linker_fault(&complaint)),
        Verdict::Valid | Verdict::Unjudged(_) => Ok(()),
    }
}

/// The error for invalid output that was made from a valid input.
pub fn linker_fault(complaint: &str) -> Error {
    Error::new(ErrorKind::Linker, format!("the linker's output is invalid: {complaint}"))
        .with_help("please report this, with the input and the flags")
}

/// Only the embedded validator ever leaves a module unjudged, so only it needs this second step.
#[cfg_attr(not(feature = "spirv-tools"), expect(unused_variables))]
fn validate_additions(words: &[u32], first_added: u32, options: &Options) -> Result<()> {
    #[cfg(feature = "spirv-tools")]
    if let Some(complaint) =
        super::embedded::complaint_about_additions(words, first_added, options.target.environment())
    {
        return Err(linker_fault(&complaint));
    }
    Ok(())
}
