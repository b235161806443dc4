//! The spirv-val that is built into the linker.
//!
//! It is older than today's compilers, so it may meet capabilities and instructions that it does
//! not know. It is also very slow on a few shapes of module. In both cases the module is reported
//! as unjudged, and not as invalid.

use super::{additions, simplify, verdict::Verdict};
use crate::{
    module::{HEADER_WORDS, Instruction, Module},
    options::TargetEnv,
};
use spirv_group_builtins::spirv::{Capability, Op};
use spirv_tools::val::{Validator, ValidatorOptions};
use std::{collections::HashSet, ops::Range};

/// The deepest nesting of branches and loops that is validated. The validator's time is cubic in
/// that depth, which a long chain of `else if` reaches easily.
const MAX_NESTING: usize = 128;
/// The range from which Khronos gives opcodes and enumerants to extensions.
const EXTENSION_NUMBERS: Range<u32> = 4096..8192;

pub(super) fn judge(words: &[u32], env: Option<TargetEnv>) -> Verdict {
    let unjudged = |reason: String| {
        Verdict::Unjudged(format!(
            "only what the linker added was validated: {reason}; for the rest, pass --spirv-val PATH"
        ))
    };
    if nests_too_deep(words) {
        return unjudged(format!(
            "the input's branches nest more than {MAX_NESTING} deep, which takes the embedded \
             validator too long"
        ));
    }
    let Some(complaint) = run_validator(words, env) else { return Verdict::Valid };
    match UnknownNumber::in_complaint(&complaint) {
        Some(unknown) => unjudged(format!("the embedded validator predates the {unknown}")),
        None => Verdict::Invalid(complaint),
    }
}

/// The validator's complaint. `None` if the module is valid, or would take too long to judge.
pub fn complaint(words: &[u32], env: Option<TargetEnv>) -> Option<String> {
    if nests_too_deep(words) { None } else { run_validator(words, env) }
}

/// The validator's complaint about the code that the linker added, if it has one.
///
/// Each time the validator meets a capability or an execution mode that it does not know, that is
/// dropped and the validator runs again.
pub(super) fn complaint_about_additions(
    words: &[u32],
    first_added: u32,
    env: Option<TargetEnv>,
) -> Option<String> {
    let module = Module::read(words).ok().filter(|module| module.bound > first_added)?;
    let mut dropped = HashSet::new();
    loop {
        let added = additions::extract(&module, first_added, |number| !dropped.contains(&number));
        let complaint = complaint(&added, env)?;
        let unknown = UnknownNumber::in_complaint(&complaint);
        let can_drop_more = unknown.is_some_and(|unknown| dropped.insert(unknown.number));
        if !can_drop_more {
            return Some(complaint);
        }
    }
}

fn run_validator(words: &[u32], env: Option<TargetEnv>) -> Option<String> {
    let env = env.and_then(|env| env.to_string().parse().ok());
    let validator = spirv_tools::val::create(env.or(Some(spirv_tools::TargetEnv::Universal_1_6)));
    // Which buffer layouts are legal depends on device features that the linker cannot see, so the
    // most lenient rules apply.
    let options = ValidatorOptions { scalar_block_layout: true, ..ValidatorOptions::default() };
    let module = Module::read(words).ok();
    let validate = |strips_debug_info: bool| {
        let simplified = module.as_ref().map(|module| simplify::copy(module, strips_debug_info));
        validator.validate(simplified.as_deref().unwrap_or(words), Some(options.clone())).err()
    };

    let mut error = validate(false)?;
    // This validator refuses debug instructions between blocks, where today's spirv-opt leaves them.
    let message = error.diagnostic.as_ref().map_or("", |diagnostic| &diagnostic.message);
    if message.starts_with("Non-semantic OpExtInst") {
        error = validate(true)?;
    }
    Some(match error.diagnostic {
        Some(diagnostic) => {
            format!("{}\n{}", diagnostic.message, diagnostic.notes).trim_end().to_owned()
        }
        None => error.inner.to_string(),
    })
}

/// An opcode or an enumerant of some extension that the validator does not know.
struct UnknownNumber<'a> {
    /// What the number stands for, such as `capability` or `opcode`.
    kind: &'a str,
    number: u32,
}

impl<'a> UnknownNumber<'a> {
    /// Reads a complaint such as `Invalid capability operand: 5430`.
    fn in_complaint(complaint: &'a str) -> Option<Self> {
        let first_line = complaint.lines().next()?;
        let (kind, number) = first_line.strip_prefix("Invalid ")?.split_once(": ")?;
        let number = number.trim().parse().ok()?;
        let kind = kind.trim_end_matches(" operand");
        EXTENSION_NUMBERS.contains(&number).then_some(Self { kind, number })
    }
}

impl std::fmt::Display for UnknownNumber<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match Capability::from_u32(self.number) {
            Some(capability) if self.kind == "capability" => write!(f, "capability {capability:?}"),
            _ => write!(f, "{} {}", self.kind, self.number),
        }
    }
}

fn nests_too_deep(words: &[u32]) -> bool {
    // A branch or a loop stays open until the label of its merge block.
    let mut open_merges = HashSet::new();
    let mut next = HEADER_WORDS;
    while let Some(instruction) = Instruction::at(words, next) {
        if instruction.is(Op::SelectionMerge) || instruction.is(Op::LoopMerge) {
            open_merges.insert(instruction.word(1));
        } else if instruction.is(Op::Label) {
            open_merges.remove(&instruction.word(1));
        }
        if open_merges.len() > MAX_NESTING {
            return true;
        }
        next = instruction.span().end;
    }
    false
}
