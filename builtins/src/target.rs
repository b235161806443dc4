//! What the device offers, what the user promised, and what is known of the workgroup.

use crate::Scalar;
use rspirv::spirv::Capability;

bitflags::bitflags! {
    /// Classes of subgroup operation, as Vulkan divides them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct SubgroupOps: u8 {
        /// Subgroup built-ins, barriers and election.
        const BASIC = 1;
        /// All and any.
        const VOTE = 2;
        /// Reductions and scans.
        const ARITHMETIC = 4;
        /// Ballot and broadcast.
        const BALLOT = 8;
        /// Shuffle by index and by xor.
        const SHUFFLE = 16;
        /// Shuffle up and down.
        const SHUFFLE_RELATIVE = 32;
    }
}

impl SubgroupOps {
    /// Each class with its name on the command line and its capability.
    #[doc(hidden)]
    pub const CLASSES: [(Self, &str, Capability); 6] = [
        (Self::BASIC, "basic", Capability::GroupNonUniform),
        (Self::VOTE, "vote", Capability::GroupNonUniformVote),
        (Self::ARITHMETIC, "arithmetic", Capability::GroupNonUniformArithmetic),
        (Self::BALLOT, "ballot", Capability::GroupNonUniformBallot),
        (Self::SHUFFLE, "shuffle", Capability::GroupNonUniformShuffle),
        (Self::SHUFFLE_RELATIVE, "shuffle-relative", Capability::GroupNonUniformShuffleRelative),
    ];
}

/// The two families of SPIR-V module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    Shader,
    Kernel,
}

/// What the output becomes. All but SPIR-V go through naga.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Platform {
    Spirv,
    Msl,
    Wgsl,
    Hlsl,
}

/// What bodies may use and assume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub model: Model,
    pub platform: Platform,
    /// The output is at least SPIR-V 1.`minor`.
    pub minor: u8,
    pub ops: SubgroupOps,
    /// Ballot may be used for a ballot even if `ops` lacks it.
    pub ballot_on_demand: bool,
    /// Subgroup operations take 8-, 16- and 64-bit types.
    pub extended_types: bool,
    /// The promised number of lanes in a full subgroup.
    pub width: Option<u32>,
    /// Promised: subgroups are consecutive runs of invocations, and only the last is short.
    pub linear: bool,
    pub deterministic: bool,
}

impl Target {
    pub(crate) fn has(&self, ops: SubgroupOps) -> bool {
        self.ops.contains(ops)
    }

    pub(crate) fn is_kernel(&self) -> bool {
        self.model == Model::Kernel
    }

    pub(crate) fn through_naga(&self) -> bool {
        self.platform != Platform::Spirv
    }

    /// Whether values of this scalar stay whole in scratch and shuffles. Joining two words into 64
    /// bits can crash lavapipe, and one access is faster than two.
    pub(crate) fn keeps_whole(&self, scalar: Scalar) -> bool {
        scalar.bits() == 64 && !self.is_kernel() && !self.through_naga()
    }

    pub(crate) fn has_subgroup_barrier(&self) -> bool {
        matches!(self.platform, Platform::Spirv | Platform::Msl)
    }
}

/// Where a body learns the workgroup's extents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Fixed([u32; 3]),
    /// Each entry point stores its own on entry: they differ, or are specialisation constants.
    Stored,
    /// A Kernel's `WorkgroupSize` built-in.
    Launched,
    /// A Shader library has no entry point to ask, so its first call measures the workgroup.
    Measured,
}

/// The circumstances that a set of call sites share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub target: Target,
    pub shape: Shape,
    pub max_invocations: Option<u32>,
    /// Every caller is a compute, task or mesh shader, or a kernel.
    pub has_workgroup: bool,
    /// Every caller's entry point is in this module, so code can run at its start.
    pub closed: bool,
}

impl Setting {
    /// Whether an invocation can keep values between calls. Kernels have no Private storage.
    pub(crate) fn keeps_state(&self) -> bool {
        self.closed && !self.target.is_kernel()
    }

    /// naga refuses the subgroup and lane ids in a workgroup of more than one row.
    pub(crate) fn has_lane_builtins(&self) -> bool {
        let is_row = matches!(self.shape, Shape::Fixed([_, 1, 1]));
        !self.target.through_naga() || is_row || !self.has_workgroup || !self.keeps_state()
    }

    /// HLSL has no subgroup id, so naga makes one up as if the layout were linear.
    pub(crate) fn has_subgroup_id(&self) -> bool {
        let target = &self.target;
        target.has(SubgroupOps::BASIC)
            && self.has_lane_builtins()
            && (target.platform != Platform::Hlsl || target.linear)
    }

    /// The width, where every subgroup is promised to have that many lanes.
    pub(crate) fn full_width(&self) -> Option<u32> {
        let divides = |width: u32| match self.shape {
            Shape::Fixed([x, y, z]) if self.target.linear => (x * y * z).is_multiple_of(width),
            Shape::Fixed([x, ..]) => x.is_multiple_of(width),
            _ => false,
        };
        self.target.width.filter(|&width| width == 1 || self.has_workgroup && divides(width))
    }

    /// The most subgroups that a workgroup can have.
    pub(crate) fn max_subgroups(&self) -> Option<u32> {
        let packed = if self.target.linear { self.target.width } else { self.full_width() };
        Some(self.max_invocations?.div_ceil(packed.unwrap_or(1)))
    }
}
