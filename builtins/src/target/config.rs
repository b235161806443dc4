//! A configuration: everything that a plan may depend on, and the facts that follow from it.

use super::{
    features::Features,
    layout::Layout,
    policy::Policy,
    subgroup_ops::SubgroupOps,
    tuning::Tuning,
    workarounds::{Workaround, Workarounds},
};
use crate::catalogue::Scalar;

/// Where a body learns the workgroup's extents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// They are known at link time.
    Fixed([u32; 3]),
    /// Each entry point stores its extents when it starts. This is for extents that are
    /// specialisation constants, or that differ between entry points.
    Stored,
    /// A Kernel reads its `WorkgroupSize` built-in.
    Launched,
    /// A Shader library has no entry point to ask, so its first call measures the workgroup.
    Measured,
}

/// The circumstances that a set of call sites share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    pub features: Features,
    pub layout: Layout,
    pub workarounds: Workarounds,
    pub tuning: Tuning,
    /// Floating-point folds must combine their values in the one documented order.
    pub deterministic: bool,
    /// The promised width is a specialisation constant, which each entry point stores.
    pub has_open_width: bool,
    /// The same specialisation constants, or overrides, give every caller's workgroup its extents.
    pub has_common_extents: bool,
    /// Scratch is in one of the user's arrays, which the user's code also uses between calls.
    pub borrows_scratch: bool,
    /// The module declares 64-bit integers, so using them asks no more of the device.
    pub has_int64: bool,
    /// The user's code may have shared memory, which a call over the whole workgroup must order.
    pub host_has_shared_memory: bool,
    pub shape: Shape,
    /// An upper bound on the workgroup's size, if one is known.
    pub max_invocations: Option<u32>,
    /// Every caller is a compute, task or mesh shader, or a kernel.
    pub has_workgroup: bool,
    /// Every caller's entry point is in this module, so code can run at its start.
    pub closed: bool,
}

impl Config {
    pub(crate) fn policy(&self) -> &'static Policy {
        self.tuning.policy()
    }

    pub(crate) fn needs(&self, workaround: Workaround) -> bool {
        self.workarounds.has(workaround)
    }

    pub(crate) fn has(&self, ops: SubgroupOps) -> bool {
        self.features.ops.contains(ops)
    }

    /// Whether an invocation can keep values from the prologue, and between calls.
    pub(crate) fn keeps_state(&self) -> bool {
        self.closed && self.features.private_storage
    }

    /// Whether an entry point may have a copy in which the width is `Policy::late_width`.
    pub(crate) fn may_pin_width(&self) -> bool {
        let is_width_open = self.layout.width().is_none() && !self.has_open_width;
        let may_unswitch =
            self.features.specialises && self.can_test_layout() && self.has_workgroup;
        is_width_open && may_unswitch && self.policy().late_width.is_some()
    }

    /// Whether the prologue can test for a linear layout, and keep the answer.
    pub(crate) fn can_test_layout(&self) -> bool {
        self.keeps_state() && self.has(SubgroupOps::ARITHMETIC)
    }

    /// Whether scratch holds this scalar in its own type, instead of as 32-bit words.
    pub(crate) fn keeps_whole(&self, scalar: Scalar) -> bool {
        match scalar {
            // Without a bitcast, a half could become a word only by a conversion to a float,
            // which may change a NaN's bits.
            Scalar::F16 => !self.features.resizing_bitcasts,
            _ => scalar.bits() == 64 && self.needs(Workaround::WholeWideValues),
        }
    }

    /// The workgroup's size, if it is fixed.
    pub(crate) fn invocations(&self) -> Option<u32> {
        let Shape::Fixed(extents) = self.shape else { return None };
        Some(extents.iter().product())
    }

    /// Whether the workgroup's size is *settled*: the driver knows it when it compiles the bodies.
    /// A branch on it then costs nothing, and may have barriers in its arms.
    pub(crate) fn has_settled_size(&self) -> bool {
        match self.shape {
            Shape::Fixed(_) => true,
            Shape::Stored => self.has_common_extents || !self.features.demands_uniformity,
            Shape::Launched | Shape::Measured => false,
        }
    }

    /// Whether the driver computes the lengths of scratch's arrays from the workgroup's size.
    pub(crate) fn sizes_scratch_late(&self) -> bool {
        self.has_common_extents && self.features.specialises && !self.borrows_scratch
    }

    /// The width, if it is promised along with a linear layout. An invocation's lane and subgroup
    /// then follow from its index.
    pub(crate) fn linear_width(&self) -> Option<u32> {
        self.layout.linear_width().filter(|_| self.has_workgroup)
    }

    /// Whether the layout is promised to be linear at `Body::width`.
    pub(crate) fn is_promised_linear(&self) -> bool {
        let is_linear_at_open_width =
            self.has_open_width && self.has_workgroup && self.layout == Layout::Linear;
        self.linear_width().is_some() || is_linear_at_open_width
    }

    /// Whether the promises and the size show that the whole workgroup is one subgroup.
    pub(crate) fn is_promised_single_subgroup(&self) -> bool {
        self.layout.is_linear() && self.max_subgroups() == Some(1)
    }

    /// The width, if the promises show that no subgroup is short.
    pub(crate) fn full_width(&self) -> Option<u32> {
        // Without a linear layout, each row of the workgroup may start a new subgroup.
        let fills_subgroups = |width: u32| match self.shape {
            Shape::Fixed([x, y, z]) if self.layout.is_linear() => (x * y * z).is_multiple_of(width),
            Shape::Fixed([x, ..]) => x.is_multiple_of(width),
            _ => false,
        };
        self.layout
            .width()
            .filter(|&width| width == 1 || (self.has_workgroup && fills_subgroups(width)))
    }

    /// The most subgroups that a workgroup can have.
    pub(crate) fn max_subgroups(&self) -> Option<u32> {
        let lanes_per_subgroup = self.linear_width().or(self.full_width()).unwrap_or(1);
        Some(self.max_invocations?.div_ceil(lanes_per_subgroup))
    }

    /// Whether a whole subgroup's lanes are sure to be numbered from 0 without gaps.
    pub(crate) fn has_gapless_lanes(&self) -> bool {
        self.features.counted_lanes
            || (self.has_workgroup && self.layout.is_linear())
            || self.full_width().is_some()
    }

    /// Whether bodies may read `SubgroupLocalInvocationId`.
    pub(crate) fn has_lane_builtin(&self) -> bool {
        let is_one_row = matches!(self.shape, Shape::Fixed([_, 1, 1]));
        let is_refused = self.needs(Workaround::LaneInOneRow) && self.has_workgroup && !is_one_row;
        !is_refused && !matches!(self.layout, Layout::Emulated(_))
    }

    /// Whether an invocation can learn the number by which a shuffle names it.
    pub(crate) fn knows_lane(&self) -> bool {
        self.has_lane_builtin() || self.linear_width().is_some()
    }

    /// Whether an invocation can learn its subgroup's number.
    pub(crate) fn knows_subgroup(&self) -> bool {
        self.has(SubgroupOps::BASIC)
            && (self.features.subgroup_ids || self.linear_width().is_some())
    }

    /// Whether each lane can read a lane of its own choice.
    pub(crate) fn can_shuffle(&self) -> bool {
        let by_distance =
            self.has(SubgroupOps::SHUFFLE_RELATIVE) && self.features.varying_distances;
        (self.has(SubgroupOps::SHUFFLE) || by_distance) && self.knows_lane()
    }

    /// Whether all the lanes can read the same lane, when that lane is chosen at run time.
    pub(crate) fn can_broadcast(&self) -> bool {
        self.can_shuffle()
            || (self.has(SubgroupOps::BALLOT) && self.features.dynamic_broadcast)
            || self.has(SubgroupOps::ARITHMETIC)
    }
}
