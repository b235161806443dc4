//! The embedded spirv-val, and the ways in which it lags behind today's.

use super::Verdict;
use crate::{
    TargetEnv,
    error::Result,
    module::{Module, encode},
    splice::Splice,
};
use spirv_group_builtins::spirv::{Capability, Decoration, MemoryAccess, Op};
use spirv_tools::val::{Validator, ValidatorOptions};

/// The validator's complaint, if it has one.
pub fn complaint(words: &[u32], env: Option<TargetEnv>) -> Option<String> {
    let env = env.and_then(|env| env.to_string().parse().ok());
    let validator = spirv_tools::val::create(env.or(Some(spirv_tools::TargetEnv::Universal_1_6)));
    // Buffer layouts are the user's business, and depend on device features that we cannot see.
    let options = ValidatorOptions { scalar_block_layout: true, ..ValidatorOptions::default() };
    let validate = |words: &[u32]| validator.validate(words, Some(options.clone())).err();
    let mut error = validate(without_aliasing_hints(words).as_deref().unwrap_or(words))?;
    // It refuses debug instructions between blocks, where today's spirv-opt leaves them.
    let is_debug = error
        .diagnostic
        .as_ref()
        .is_some_and(|said| said.message.starts_with("Non-semantic OpExtInst"));
    if let Some(module) = Module::read(words).ok().filter(|_| is_debug) {
        let mut splice = Splice::new(&module);
        splice.remove_non_semantic();
        error = validate(&splice.finish())?;
    }
    Some(match error.diagnostic {
        Some(said) => format!("{}\n{}", said.message, said.notes).trim_end().to_owned(),
        None => error.inner.to_string(),
    })
}

pub(super) fn judge(words: &[u32], env: Option<TargetEnv>) -> Result<Verdict> {
    let Some(complaint) = complaint(words, env) else { return Ok(Verdict::Valid) };
    let newer = complaint.strip_prefix("Invalid capability operand: ");
    Ok(match newer.and_then(|number| Capability::from_u32(number.trim().parse().ok()?)) {
        Some(capability) => Verdict::Unjudged(format!(
            "the output was not validated: the embedded validator predates the capability \
             {capability:?}; pass --spirv-val PATH"
        )),
        None => Verdict::Invalid(complaint),
    })
}

/// It misplaces SPV_INTEL_memory_access_aliasing's declarations. They are only hints, so a copy
/// without them is valid exactly if the rest is.
fn without_aliasing_hints(words: &[u32]) -> Option<Vec<u32>> {
    let module = Module::read(words).ok()?;
    if !module.has_capability(Capability::MemoryAccessAliasingINTEL) {
        return None;
    }
    let decorations = [Decoration::AliasScopeINTEL, Decoration::NoAliasINTEL].map(|d| d as u32);
    let hints = (MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK).bits();
    let mut splice = Splice::new(&module);
    for instruction in module.all() {
        let (op, mask_at) = match instruction.op() {
            Some(
                Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL,
            ) => {
                splice.remove(instruction);
                continue;
            }
            Some(Op::Decorate | Op::DecorateId) if decorations.contains(&instruction.word(2)) => {
                splice.remove(instruction);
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
            splice.replace(instruction, encode(op, kept.into_iter().skip(1)));
        }
    }
    Some(splice.finish())
}
