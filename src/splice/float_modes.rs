//! The execution modes that `--preserve-float-specials` and `--deterministic` ask of Vulkan.
//!
//! Without `SignedZeroInfNanPreserve` a Vulkan driver may assume that no value is infinite or NaN.
//! Without `RoundingModeRTE` it chooses how to round. Each mode is set for one width of float.

use crate::{
    error::{Error, Result},
    module::{Edits, EntryPoint, HEADER_WORDS, Module, Section, encode, encode_string},
    options::{FLOAT_MODES, Format, Options},
    plan::Domains,
};
use spirv_group_builtins::{
    Class, Model, Request, Scope,
    spirv::{Capability, ExecutionMode, Op},
};
use std::collections::BTreeSet;

/// The extension that brings these modes.
const EXTENSION: &str = "SPV_KHR_float_controls";
/// From SPIR-V 1.4 the modes need no extension.
const CORE_MINOR: u8 = 4;

/// The modes that a module is to gain.
#[derive(Default)]
pub struct FloatModes {
    /// The operands of each `OpExecutionMode`: the entry point's function, the mode and the width.
    modes: BTreeSet<[u32; 3]>,
    pub capabilities: Vec<Capability>,
    /// Remarks for the report, on modes that the device lacks.
    pub notes: Vec<String>,
}

/// Chooses the modes for each width of float that an entry point's collectives take.
pub fn choose(module: &Module, domains: &Domains, options: &Options) -> Result<FloatModes> {
    let mut chosen = FloatModes::default();
    let is_spirv = matches!(options.emit, Format::Spv | Format::Spvasm);
    let is_opengl = options.target.env.is_some_and(|env| env.to_string().starts_with("opengl"));
    if module.model() == Model::Kernel || !is_spirv || is_opengl {
        return Ok(chosen);
    }
    for (entry, uses) in module.entry_points.iter().zip(&domains.entries) {
        for (mode, capability, feature) in FLOAT_MODES {
            let is_rounding = mode == ExecutionMode::RoundingModeRTE;
            let is_wanted = if is_rounding {
                options.deterministic && !options.leaves_rounding
            } else {
                options.preserve_float_specials
            };
            if !is_wanted {
                continue;
            }
            let requests = uses.domains.iter().flat_map(|domain| domains.list[*domain].requests());
            let mut widths =
                float_widths(requests.filter(|request| !is_rounding || rounds(request)));
            // Bodies compare halves as 32-bit floats, which must then keep special values too.
            if !is_rounding && widths.contains(&16) {
                widths.insert(32);
            }
            widths.retain(|bits| !has_mode(module, entry, mode, Some(*bits)));
            for bits in widths {
                refuse_conflict(module, entry, mode, bits)?;
                if is_rounding && options.target.lacks(&format!("{feature}{bits}")) {
                    let note =
                        format!("the device lacks {feature}{bits}, so rounding is left to it");
                    chosen.notes.push(note);
                } else {
                    chosen.modes.insert([entry.function().0, mode as u32, bits]);
                    chosen.capabilities.push(capability);
                }
            }
        }
    }
    Ok(chosen)
}

impl FloatModes {
    /// Adds the modes, and their extension if it is needed. Capabilities must be added first, since
    /// the extension goes directly after them.
    pub fn declare(&self, edits: &mut Edits, module: &Module) {
        if self.modes.is_empty() {
            return;
        }
        let after_entry_points =
            module.entry_points.last().map_or(0, |last| last.instruction.span().end);
        for operands in &self.modes {
            edits.insert(after_entry_points, encode(Op::ExecutionMode, *operands));
        }
        let has_extension =
            module.instructions(HEADER_WORDS..module.end_of(Section::Names)).any(|instruction| {
                instruction.is(Op::Extension) && instruction.string(1).0 == EXTENSION
            });
        if module.minor < CORE_MINOR && !has_extension {
            edits.append(Section::Capabilities, encode(Op::Extension, encode_string(EXTENSION)));
        }
    }
}

/// Whether `--deterministic` covers a request whose operator may round.
fn rounds(request: &Request) -> bool {
    let kind = request.collective.kind;
    let may_round = kind.is_custom() || kind.operator().is_some_and(|operator| operator.rounds());
    request.collective.scope == Scope::Workgroup && may_round
}

/// The bit widths of the floats among these requests' inputs.
fn float_widths<'a>(requests: impl Iterator<Item = &'a Request>) -> BTreeSet<u32> {
    let scalars = requests.flat_map(Request::inputs);
    scalars.filter(|scalar| scalar.class() == Class::Float).map(|scalar| scalar.bits()).collect()
}

/// Whether an entry point sets a mode for this width, or with `None` for any width.
fn has_mode(module: &Module, entry: &EntryPoint, mode: ExecutionMode, bits: Option<u32>) -> bool {
    module.modes_of(entry).any(|(declared, operands)| {
        let has_width = match (bits, operands.first()) {
            (Some(wanted), Some(stated)) => wanted == *stated,
            _ => true,
        };
        declared == mode as u32 && has_width
    })
}

/// Fails if the entry point already sets a mode that SPIR-V forbids beside this one.
fn refuse_conflict(
    module: &Module,
    entry: &EntryPoint,
    mode: ExecutionMode,
    bits: u32,
) -> Result<()> {
    let (rival, rival_bits) = match mode {
        ExecutionMode::RoundingModeRTE => (ExecutionMode::RoundingModeRTZ, Some(bits)),
        _ => (ExecutionMode::FPFastMathDefault, None),
    };
    if !has_mode(module, entry, rival, rival_bits) {
        return Ok(());
    }
    let cause = format!("entry point `{}` sets {rival:?}, which rules out {mode:?}", entry.name);
    Err(Error::target(cause).with_help("remove that mode from the source, or the flag"))
}
