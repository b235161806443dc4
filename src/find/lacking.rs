//! Decides which subgroup instructions and built-ins the target or the output language lacks, so
//! that a polyfill must replace them.

use crate::{
    module::Module,
    options::{Format, Options},
};
use spirv_group_builtins::{Direction, LaneOp, Scalar, Sign, SubgroupOps, Verb};

/// One use of a subgroup instruction or built-in.
#[derive(Clone, Copy)]
pub struct Usage {
    pub op: LaneOp,
    /// Whether its group operation is anything other than `Reduce`.
    pub is_scan: bool,
    /// The scalar type of its data operand.
    pub scalar: Scalar,
    pub sign: Sign,
    /// Whether its lane or distance operand is a constant.
    pub has_constant_lane: bool,
}

/// The subgroup features that a polyfill must replace.
#[derive(Clone, Copy)]
pub struct Lacking {
    /// The classes of operations that the target lacks.
    ops: SubgroupOps,
    /// Whether the target lacks subgroup rotation.
    rotation: bool,
    /// Whether the target lacks subgroup operations on 8-, 16- and 64-bit types.
    extended_types: bool,
    /// The language that the user's code is translated to, if it is translated.
    language: Option<Format>,
}

/// Whether a language has no function for this use, or has one with a different meaning.
fn language_lacks(language: Format, usage: Usage) -> bool {
    use LaneOp::*;
    let Usage { op, is_scan, scalar, sign, has_constant_lane } = usage;
    // A polyfill cannot handle doubles in these languages either, so they are left to the translator.
    let has_type = matches!(scalar, Scalar::I32 | Scalar::F16 | Scalar::F32 | Scalar::F64);
    match op {
        Lane | Width | Members | SubgroupId | Subgroups | All | Any => false,
        // Metal leaves the bits above the subgroup's width undefined, and the polyfill clears them.
        Ballot => language == Format::Msl,
        Elect => language == Format::Wgsl,
        BroadcastFirst | QuadSwap | Shuffle(Direction::Index) => !has_type,
        Broadcast | QuadBroadcast | Shuffle(_) => {
            let needs_constant_lane = language != Format::Hlsl;
            !has_type || (needs_constant_lane && !has_constant_lane)
        }
        Fold(_) if !has_type => true,
        Fold(operator) => match operator.row().verb {
            Verb::Add | Verb::Mul => false,
            Verb::Min | Verb::Max => {
                // SPIR-V takes signedness from the opcode, and these languages take it from the type.
                let sign_differs = operator.row().sign.is_some_and(|of_opcode| of_opcode != sign);
                is_scan || sign_differs
            }
            Verb::And | Verb::Or | Verb::Xor => {
                is_scan || (sign == Sign::Signed && language == Format::Hlsl)
            }
        },
        AllEqual | InverseBallot | BitExtract | BitCount | FindLowest | FindHighest | Mask(_) => {
            true
        }
        Clustered(_) | Rotate | ClusteredRotate => true,
    }
}

impl Lacking {
    /// `module` is `None` for WGSL source. The result is `None` if nothing needs a polyfill.
    pub fn new(options: &Options, module: Option<&Module>) -> Option<Self> {
        let is_translated = match options.emit {
            Format::Msl | Format::Hlsl => true,
            Format::Wgsl => module.is_some(),
            Format::Spv | Format::Spvasm => false,
        };
        let language = is_translated.then_some(options.emit);
        if !options.polyfills() {
            // What the output language lacks is replaced even when no polyfill was asked for.
            return is_translated.then_some(Self {
                ops: SubgroupOps::empty(),
                rotation: false,
                extended_types: false,
                language,
            });
        }

        let target = &options.target;
        let is_emulated = options.emulated_width(module).is_some();
        let available =
            target.subgroup_ops.map_or(SubgroupOps::all(), |ops| ops | SubgroupOps::BASIC);
        Some(Self {
            ops: if is_emulated { SubgroupOps::all() } else { !available },
            rotation: is_emulated || (target.subgroup_ops.is_some() && !target.subgroup_rotate),
            extended_types: target.no_extended_types,
            language,
        })
    }

    /// Whether this use needs a polyfill.
    pub fn lacks(self, usage: Usage) -> bool {
        let lacks_operation = match usage.op.class() {
            Some(class) => self.ops.contains(class),
            // Only the rotations belong to no class.
            None => self.rotation,
        };
        let lacks_type = self.extended_types && usage.scalar.is_extended();
        lacks_operation
            || lacks_type
            || self.language.is_some_and(|language| language_lacks(language, usage))
    }
}
