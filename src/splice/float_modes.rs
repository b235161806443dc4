//! The execution modes that `--preserve-float-specials` and `--deterministic` ask of Vulkan.

use crate::{
    error::{Error, Result},
    module::{Edits, HEADER_WORDS, Module, Section, encode, encode_string},
    options::{FLOAT_MODES, Format, Options},
    plan::Domains,
};
use spirv_group_builtins::{
    Class, Injected, Model, Request, Scope,
    spirv::{ExecutionMode, Op},
};
use std::collections::BTreeSet;

const EXTENSION: &str = "SPV_KHR_float_controls";
/// The minor version that has the extension built in.
const CORE_MINOR: u8 = 4;

fn rounds(request: &Request) -> bool {
    let kind = request.collective.kind;
    request.collective.scope == Scope::Workgroup
        && (kind.is_custom() || kind.operator().is_some_and(|own| own.rounds()))
}

/// Adds the modes, for each width of float that an entry point's collectives take. Gives the words
/// of any extension that they need.
pub fn add(
    edits: &mut Edits,
    module: &Module,
    domains: &Domains,
    options: &Options,
    injected: &mut Injected,
    notes: &mut Vec<String>,
) -> Result<Vec<u32>> {
    let is_spirv = matches!(options.emit, Format::Spv | Format::Spvasm);
    let is_asked =
        [options.preserve_float_specials, options.deterministic && !options.leaves_rounding];
    let is_opengl = options.target.env.is_some_and(|env| env.to_string().starts_with("opengl"));
    if module.model() == Model::Kernel || !is_spirv || is_opengl || !is_asked.contains(&true) {
        return Ok(Vec::new());
    }
    let mut added = BTreeSet::new();
    for (entry, uses) in module.entry_points.iter().zip(&domains.entries) {
        let requests = || uses.domains.iter().flat_map(|number| domains.list[*number].requests());
        let has = |mode: ExecutionMode, bits| {
            module.modes_of(entry).any(|(own, operands)| {
                own == mode as u32
                    && operands.first().is_none_or(|own| Some(*own) == bits || bits.is_none())
            })
        };
        for ((mode, capability, name), _) in
            FLOAT_MODES.into_iter().zip(is_asked).filter(|(_, is_asked)| *is_asked)
        {
            let is_rounding = mode == ExecutionMode::RoundingModeRTE;
            let scalars = requests()
                .filter(|request| !is_rounding || rounds(request))
                .flat_map(Request::inputs);
            let mut widths: BTreeSet<u32> =
                scalars.filter(|own| own.class() == Class::Float).map(|own| own.bits()).collect();
            // Bodies compare halves as floats.
            widths.extend((!is_rounding && widths.contains(&16)).then_some(32));
            for bits in widths.into_iter().filter(|bits| !has(mode, Some(*bits))) {
                let rival = if is_rounding {
                    (ExecutionMode::RoundingModeRTZ, Some(bits))
                } else {
                    (ExecutionMode::FPFastMathDefault, None)
                };
                if has(rival.0, rival.1) {
                    return Err(Error::target(format!(
                        "entry point `{}` sets {:?}, which rules out {mode:?}",
                        entry.name, rival.0
                    ))
                    .with_help("remove that mode from the source, or the flag"));
                } else if is_rounding && options.target.lacks(&format!("{name}{bits}")) {
                    notes.push(format!("the device lacks {name}{bits}, so rounding is left to it"));
                } else {
                    added.insert([entry.function().0, mode as u32, bits]);
                    injected.capabilities.insert(capability);
                }
            }
        }
    }
    let at = module.entry_points.last().map_or(0, |last| last.instruction.span().end);
    added.iter().for_each(|operands| edits.insert(at, encode(Op::ExecutionMode, *operands)));
    let mut preamble = module.instructions(HEADER_WORDS..module.end_of(Section::Names));
    let has_extension = module.minor >= CORE_MINOR
        || preamble.any(|own| own.is(Op::Extension) && own.string(1).0 == EXTENSION);
    Ok(if added.is_empty() || has_extension {
        Vec::new()
    } else {
        encode(Op::Extension, encode_string(EXTENSION))
    })
}
