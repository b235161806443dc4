//! What the output's language and API offer, according to their specifications.

use super::subgroup_ops::SubgroupOps;
use crate::catalogue::{Scalar, Verb};

/// The two families of SPIR-V module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    Shader,
    Kernel,
}

/// The API that runs the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Consumer {
    Vulkan,
    OpenCl,
    WebGpu,
    Metal,
    Direct3d,
}

/// The language that bodies are written in. A translator may then turn that into MSL or HLSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// At least SPIR-V 1.`minor`.
    Spirv {
        minor: u8,
    },
    Wgsl,
}

/// The instructions, types and guarantees that bodies may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    pub ops: SubgroupOps,
    /// A call that asks for a ballot may use the instruction, even if `ops` lacks its class.
    pub ballot_on_demand: bool,
    /// Subgroup operations take 8-, 16- and 64-bit integers, and halves.
    pub extended_types: bool,
    /// A broadcast's lane need not be a constant.
    pub dynamic_broadcast: bool,
    /// Every operator has a scan, not just add and multiply, and subgroup operations take
    /// 64-bit values.
    pub(crate) every_fold: bool,
    /// The bitwise folds take 16-bit integers. DXC's do not.
    narrow_bitwise_folds: bool,
    /// The lanes of one relative shuffle may each give their own distance.
    pub(crate) varying_distances: bool,
    /// Part of a subgroup may reach a shuffle or a subgroup barrier without the rest.
    pub(crate) divergent_shuffles: bool,
    /// An instruction elects one lane of a subgroup.
    pub(crate) election: bool,
    /// An instruction counts a ballot's bits.
    pub(crate) ballot_counts: bool,
    /// A ballot's bits past the subgroup's width are 0. Metal leaves them undefined.
    pub(crate) clean_ballots: bool,
    pub(crate) subgroup_barriers: bool,
    /// A built-in numbers the subgroups.
    pub(crate) subgroup_ids: bool,
    /// Lanes are numbered from 0 without gaps, and built-ins count them and the subgroups.
    pub(crate) counted_lanes: bool,
    /// An invocation can have variables outside its functions.
    pub(crate) private_storage: bool,
    /// The compiler refuses a barrier unless it can prove that the whole workgroup reaches it.
    pub demands_uniformity: bool,
    /// Memory that is accessed by atomics must be declared with an atomic type.
    pub(crate) typed_atomics: bool,
    /// The driver folds expressions of specialisation constants, including the lengths of arrays.
    pub specialises: bool,
    /// An atomic store may go to any word of shared memory, and costs no more than a plain store.
    pub cheap_atomic_stores: bool,
    /// A bitcast may change the number of components.
    pub(crate) resizing_bitcasts: bool,
    /// Each shared variable counts as a multiple of this many bytes.
    pub shared_granule: u32,
    has_bytes: bool,
    has_doubles: bool,
}

impl Features {
    pub fn new(consumer: Consumer, dialect: Dialect, ops: SubgroupOps) -> Self {
        let runs_spirv = matches!(consumer, Consumer::Vulkan | Consumer::OpenCl);
        let is_metal_from_spirv = consumer == Consumer::Metal && dialect != Dialect::Wgsl;
        Self {
            ops,
            ballot_on_demand: false,
            extended_types: true,
            dynamic_broadcast: runs_spirv && matches!(dialect, Dialect::Spirv { minor: 5.. }),
            every_fold: runs_spirv,
            narrow_bitwise_folds: consumer != Consumer::Direct3d,
            varying_distances: runs_spirv,
            divergent_shuffles: consumer != Consumer::OpenCl,
            election: dialect != Dialect::Wgsl,
            ballot_counts: consumer == Consumer::Vulkan,
            clean_ballots: consumer != Consumer::Metal,
            subgroup_barriers: runs_spirv || is_metal_from_spirv,
            subgroup_ids: runs_spirv || is_metal_from_spirv,
            counted_lanes: consumer == Consumer::OpenCl,
            private_storage: consumer != Consumer::OpenCl,
            demands_uniformity: consumer == Consumer::WebGpu,
            typed_atomics: dialect == Dialect::Wgsl,
            specialises: consumer == Consumer::Vulkan && dialect != Dialect::Wgsl,
            cheap_atomic_stores: consumer == Consumer::Vulkan && dialect != Dialect::Wgsl,
            resizing_bitcasts: runs_spirv,
            shared_granule: match consumer {
                Consumer::WebGpu | Consumer::Metal => 16,
                _ => 1,
            },
            has_bytes: runs_spirv || is_metal_from_spirv,
            has_doubles: runs_spirv,
        }
    }

    pub(crate) fn has_type(&self, scalar: Scalar) -> bool {
        match scalar {
            Scalar::I8 => self.has_bytes,
            Scalar::F64 => self.has_doubles,
            _ => true,
        }
    }

    /// Whether subgroup operations take a scalar as it is.
    pub(crate) fn takes(&self, scalar: Scalar) -> bool {
        self.extended_types || !scalar.is_extended()
    }

    /// Whether the subgroup instruction that folds with this verb takes a scalar as it is.
    pub(crate) fn folds(&self, verb: Verb, scalar: Scalar) -> bool {
        let is_narrow_bitwise =
            scalar == Scalar::I16 && matches!(verb, Verb::And | Verb::Or | Verb::Xor);
        self.takes(scalar)
            && (self.every_fold || scalar.bits() < 64)
            && (self.narrow_bitwise_folds || !is_narrow_bitwise)
    }

    /// Whether some instruction can tell if a condition holds in any lane.
    pub(crate) fn can_vote(&self) -> bool {
        self.ops.intersects(SubgroupOps::VOTE | SubgroupOps::ARITHMETIC | SubgroupOps::BALLOT)
    }
}
