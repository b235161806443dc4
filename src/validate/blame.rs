//! Runs the chosen validator, and says whose fault an invalid output is.

use super::{external, verdict::Verdict};
use crate::{
    error::{Error, ErrorKind, Result},
    options::{Options, Validation},
};

/// How the message starts if the input is to blame.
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
            Err(Error::new(ErrorKind::Tool, "this build has no embedded validator").with_help(
                "enable the `spirv-tools` feature, name a spirv-val, or skip validation",
            ))
        }
    }
}

/// Gives a note if only what the linker added could be judged: that is the ids from `first_added` up.
/// `input` gives the module as it would be if its collectives did nothing.
pub fn output(
    words: &[u32],
    first_added: u32,
    input: impl FnOnce() -> Vec<u32>,
    options: &Options,
) -> Result<Option<String>> {
    let complaint = match judge(words, options)? {
        Verdict::Valid => return Ok(None),
        Verdict::Unjudged(note) => {
            return additions(words, first_added, options).map(|()| Some(note));
        }
        Verdict::Invalid(complaint) => complaint,
    };
    Err(match judge(&input(), options)? {
        Verdict::Invalid(complaint) => Error::input(format!("{INVALID_INPUT}{complaint}"))
            .with_help(
                "fix the input; if it is newer than the validator, pass --spirv-val PATH or \
                 --skip-validation",
            ),
        _ => own_fault(&complaint),
    })
}

/// Keeps an error that calls the input invalid only if the validator also refuses the input as given.
///
/// [`output`] judges a copy of the input that the linker has already edited. If the original is
/// valid, then one of those edits broke it, and the fault is the linker's.
pub fn confirm_blame(error: Error, original: &[u32], options: &Options) -> Error {
    let Some(complaint) = error.message().strip_prefix(INVALID_INPUT) else { return error };
    match judge(original, options) {
        Ok(Verdict::Valid) => own_fault(complaint),
        _ => error,
    }
}

/// For a module that has nothing of the user's.
#[cfg(feature = "naga")]
pub fn own_code(words: &[u32], options: &Options) -> Result<()> {
    if let Verdict::Invalid(complaint) = judge(words, options)? {
        Err(own_fault(&complaint))
    } else {
        Ok(())
    }
}

fn own_fault(complaint: &str) -> Error {
    Error::new(ErrorKind::Linker, format!("the linker's output is invalid: {complaint}"))
        .with_help("please report this, with the input and the flags")
}

/// Only the embedded validator leaves a module unjudged.
#[cfg_attr(not(feature = "spirv-tools"), expect(unused_variables))]
fn additions(words: &[u32], first_added: u32, options: &Options) -> Result<()> {
    #[cfg(feature = "spirv-tools")]
    if let Some(complaint) =
        super::embedded::judge_additions(words, first_added, options.target.environment())
    {
        return Err(own_fault(&complaint));
    }
    Ok(())
}

#[cfg(all(test, feature = "spirv-tools"))]
mod tests {
    use crate::{ErrorKind, Options, module::Module};
    use spirv_group_builtins::spirv::Op;

    #[test]
    fn a_fault_in_a_body_is_caught_though_the_input_is_too_new_to_judge() {
        let options = Options::default();
        let mut input =
            crate::read(include_bytes!("../../examples/sum.spvasm"), &options.target).unwrap();
        input.splice(5..5, [2 << 16 | Op::Capability as u32, 8000]);
        let mut words = crate::link(&input, &options).unwrap().words;
        let is_ours =
            |own: &crate::module::Instruction| own.is(Op::IAdd) && own.word(2) >= input[3];
        let at = Module::read(&words).unwrap().all().find(is_ours).unwrap().at;
        words[at] = 5 << 16 | Op::FAdd as u32;
        let error = super::output(&words, input[3], || input.clone(), &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Linker);
    }
}
