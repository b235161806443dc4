//! The embedded spirv-val, and the ways in which it lags behind today's.

use super::{additions, verdict::Verdict};
use crate::{
    module::{Edits, HEADER_WORDS, Instruction, Module, encode},
    options::TargetEnv,
};
use spirv_group_builtins::spirv::{Capability, Decoration, MemoryAccess, Op};
use spirv_tools::val::{Validator, ValidatorOptions};
use std::collections::{HashSet, VecDeque};

/// Its time is cubic in the depth of nested branches and loops, as in a chain of `else if`.
const MAX_NESTING: usize = 128;
/// Khronos gives extensions their opcodes and enumerants from this range.
const EXTENSION_NUMBERS: std::ops::Range<u32> = 4096..8192;

/// The validator's complaint, if it has one and can make it in good time.
pub fn complaint(words: &[u32], env: Option<TargetEnv>) -> Option<String> {
    if nests_too_deep(words) {
        return None;
    }
    let env = env.and_then(|env| env.to_string().parse().ok());
    let validator = spirv_tools::val::create(env.or(Some(spirv_tools::TargetEnv::Universal_1_6)));
    // Buffer layouts are the user's business, and depend on device features that we cannot see.
    let options = ValidatorOptions { scalar_block_layout: true, ..ValidatorOptions::default() };
    let validate = |words: &[u32]| validator.validate(words, Some(options.clone())).err();
    let module = Module::read(words).ok();
    let copy = |strips_debug: bool| {
        let mut edits = Edits::new(module.as_ref()?);
        remove_aliasing_hints(&mut edits, module.as_ref()?);
        cut_deep_calls(&mut edits, module.as_ref()?);
        if strips_debug {
            edits.remove_non_semantic();
        }
        Some(edits.finish())
    };
    let mut error = validate(copy(false).as_deref().unwrap_or(words))?;
    // It refuses debug instructions between blocks, where today's spirv-opt leaves them.
    let is_debug = error
        .diagnostic
        .as_ref()
        .is_some_and(|said| said.message.starts_with("Non-semantic OpExtInst"));
    if is_debug {
        error = validate(copy(true).as_deref().unwrap_or(words))?;
    }
    Some(match error.diagnostic {
        Some(said) => format!("{}\n{}", said.message, said.notes).trim_end().to_owned(),
        None => error.inner.to_string(),
    })
}

pub(super) fn judge(words: &[u32], env: Option<TargetEnv>) -> Verdict {
    let unjudged = |why: String| {
        Verdict::Unjudged(format!(
            "only what the linker added was validated: {why}; for the rest, pass --spirv-val PATH"
        ))
    };
    let Some(complaint) = complaint(words, env) else {
        return match nests_too_deep(words) {
            true => unjudged(format!(
                "the input's branches nest more than {MAX_NESTING} deep, which takes the embedded validator too long"
            )),
            false => Verdict::Valid,
        };
    };
    let newer = || {
        let (what, number) = unknown_number(&complaint)?;
        let known = Capability::from_u32(number).filter(|_| what == "capability operand");
        Some(format!(
            "{} {}",
            what.trim_end_matches(" operand"),
            known.map_or(number.to_string(), |own| format!("{own:?}"))
        ))
    };
    match newer() {
        Some(what) => unjudged(format!("the embedded validator predates the {what}")),
        None => Verdict::Invalid(complaint),
    }
}

/// What a complaint names, if that is a number of some extension that the validator does not know.
fn unknown_number(complaint: &str) -> Option<(&str, u32)> {
    let (what, number) = complaint.lines().next()?.strip_prefix("Invalid ")?.split_once(": ")?;
    Some((what, number.trim().parse().ok().filter(|number| EXTENSION_NUMBERS.contains(number))?))
}

/// The complaint about what the linker added, if there is one.
pub(super) fn judge_additions(
    words: &[u32],
    first_added: u32,
    env: Option<TargetEnv>,
) -> Option<String> {
    let (module, mut unknown) =
        (Module::read(words).ok().filter(|own| own.bound > first_added)?, HashSet::new());
    loop {
        let complaint = complaint(
            &additions::extract(&module, first_added, |number| !unknown.contains(&number)),
            env,
        )?;
        if !unknown_number(&complaint).is_some_and(|(_, number)| unknown.insert(number)) {
            return Some(complaint);
        }
    }
}

fn nests_too_deep(words: &[u32]) -> bool {
    let all = std::iter::successors(Instruction::at(words, HEADER_WORDS), |last| {
        Instruction::at(words, last.span().end)
    });
    let mut open = HashSet::new();
    all.into_iter().any(|instruction| {
        match instruction.op() {
            Some(Op::SelectionMerge | Op::LoopMerge) => _ = open.insert(instruction.word(1)),
            Some(Op::Label) => _ = open.remove(&instruction.word(1)),
            _ => {}
        }
        open.len() > MAX_NESTING
    })
}

/// It misplaces SPV_INTEL_memory_access_aliasing's declarations. They are only hints, so a copy
/// without them is valid exactly if the rest is.
fn remove_aliasing_hints(edits: &mut Edits, module: &Module) {
    if !module.has_capability(Capability::MemoryAccessAliasingINTEL) {
        return;
    }
    let decorations = [Decoration::AliasScopeINTEL, Decoration::NoAliasINTEL].map(|d| d as u32);
    let hints = (MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK).bits();
    for instruction in module.all() {
        let (op, mask_at) = match instruction.op() {
            Some(
                Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL,
            ) => {
                edits.remove(instruction);
                continue;
            }
            Some(Op::Decorate | Op::DecorateId) if decorations.contains(&instruction.word(2)) => {
                edits.remove(instruction);
                continue;
            }
            Some(op @ (Op::Store | Op::CopyMemory)) => (op, 3),
            Some(op @ (Op::Load | Op::CopyMemorySized)) => (op, 4),
            _ => continue,
        };
        // The hints have the highest bits, so their operands come last.
        let mask = instruction.word(mask_at);
        let end = instruction.words.len().saturating_sub((mask & hints).count_ones() as usize);
        if mask & hints != 0 && end > mask_at {
            let mut kept = instruction.words[..end].to_vec();
            kept[mask_at] &= !hints;
            edits.replace(instruction, encode(op, kept.into_iter().skip(1)));
        }
    }
}

/// Its time is quadratic in the depth of calls, so it sees a very deep chain in pieces.
fn cut_deep_calls(edits: &mut Edits, module: &Module) {
    const DEPTH: usize = 256;
    let calls_in = |number: usize| {
        module
            .instructions(module.functions[number].span.clone())
            .filter(|i| i.is(Op::FunctionCall))
    };
    let entries =
        module.entry_points.iter().filter_map(|entry| module.function_number(entry.function()));
    let mut seen = vec![false; module.functions.len()];
    for root in entries.chain(0..seen.len()) {
        let mut work = VecDeque::from([(root, 1)]);
        while let Some((function, depth)) = work.pop_front() {
            if std::mem::replace(&mut seen[function], true) {
                continue;
            }
            for call in calls_in(function) {
                work.extend(module.function_number(call.id(3)).map(|callee| (callee, depth + 1)));
                if depth % DEPTH == 0 {
                    let is_void =
                        module.definition(call.id(1)).is_some_and(|ty| ty.is(Op::TypeVoid));
                    let stand_in = encode(Op::Undef, [call.word(1), call.word(2)]);
                    edits.replace(call, if is_void { Vec::new() } else { stand_in });
                }
            }
        }
    }
}
