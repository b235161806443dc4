//! The subgroup instructions and built-ins that the target, or the output's language, lacks.

use crate::{
    module::Module,
    options::{Format, Options},
};
use spirv_group_builtins::{Direction, LaneOp, Scalar, Sign, SubgroupOps, Verb};

/// One use of an instruction or a built-in.
#[derive(Clone, Copy)]
pub struct Usage {
    pub op: LaneOp,
    pub is_scan: bool,
    pub scalar: Scalar,
    pub sign: Sign,
    /// Any lane or distance that it names is a constant.
    pub has_constant_lane: bool,
}

/// What a polyfill rebuilds.
#[derive(Clone, Copy)]
pub struct Lacking {
    ops: SubgroupOps,
    rotation: bool,
    extended_types: bool,
    /// The language that the user's own code is translated to.
    language: Option<Format>,
}

/// Whether a language has no such function, or one that means something else.
fn language_lacks(
    language: Format,
    Usage { op, is_scan, scalar, sign, has_constant_lane }: Usage,
) -> bool {
    use LaneOp::*;
    // No body takes doubles there either, so those are left to the translator.
    let is_carried = matches!(scalar, Scalar::I32 | Scalar::F16 | Scalar::F32 | Scalar::F64);
    match op {
        Lane | Width | Members | SubgroupId | Subgroups | All | Any | Ballot => false,
        Elect => language == Format::Wgsl,
        BroadcastFirst | QuadSwap | Shuffle(Direction::Index) => !is_carried,
        Broadcast | QuadBroadcast | Shuffle(_) => {
            !is_carried || !has_constant_lane && language != Format::Hlsl
        }
        Fold(operator) => match operator.row().verb {
            _ if !is_carried => true,
            Verb::Add | Verb::Mul => false,
            Verb::Min | Verb::Max => is_scan || operator.row().sign.is_some_and(|own| own != sign),
            Verb::And | Verb::Or | Verb::Xor => {
                is_scan || sign == Sign::Signed && language == Format::Hlsl
            }
        },
        AllEqual | InverseBallot | BitExtract | BitCount | FindLowest | FindHighest | Mask(_) => {
            true
        }
        Clustered(_) | Rotate | ClusteredRotate => true,
    }
}

impl Lacking {
    /// With no module it is for WGSL source. `None` if nothing is rebuilt.
    pub fn new(options: &Options, module: Option<&Module>) -> Option<Self> {
        let (target, is_emulated) = (&options.target, options.emulated_width(module).is_some());
        let listed = target.subgroup_ops.map_or(SubgroupOps::all(), |ops| ops | SubgroupOps::BASIC);
        let is_translated = matches!(options.emit, Format::Msl | Format::Hlsl)
            || options.emit == Format::Wgsl && module.is_some();
        let language = is_translated.then_some(options.emit);
        if !options.polyfills() {
            return language.map(|_| Self {
                ops: SubgroupOps::empty(),
                rotation: false,
                extended_types: false,
                language,
            });
        }
        Some(Self {
            ops: if is_emulated { SubgroupOps::all() } else { !listed },
            rotation: is_emulated || target.subgroup_ops.is_some() && !target.subgroup_rotate,
            extended_types: target.no_extended_types,
            language,
        })
    }

    pub fn lacks(self, usage: Usage) -> bool {
        usage.op.class().map_or(self.rotation, |class| self.ops.contains(class))
            || usage.scalar.is_extended() && self.extended_types
            || self.language.is_some_and(|language| language_lacks(language, usage))
    }
}
