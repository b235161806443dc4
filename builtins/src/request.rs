//! What a call site asks for, and why it may be refused.

use crate::catalogue::{Collective, Kind, Port, Scalar};
use std::collections::BTreeSet;

/// A collective, with what the linker knows of its calls. Each gets one plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request {
    pub collective: Collective,
    /// For a custom fold, the scalars of the user's type.
    pub custom: Option<Vec<Scalar>>,
    /// For rows, the lengths that the calls give, if they are all constants.
    pub lengths: Option<BTreeSet<u32>>,
    pub reach: Reach,
}

/// Who makes a call at subgroup scope together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    Workgroup,
    /// Whole subgroups, though perhaps not all of them.
    Subgroups,
    /// It takes any set of lanes, and nothing shows whether it gets them all.
    Unknown,
    /// Part of a subgroup may make it without the rest.
    Lanes,
}

impl Reach {
    /// Where nothing is known of the callers.
    pub fn of(kind: Kind) -> Self {
        if kind.takes_any_lanes() { Self::Unknown } else { Self::Workgroup }
    }
}

impl Request {
    pub fn new(collective: Collective) -> Self {
        Self { collective, custom: None, lengths: None, reach: Reach::Workgroup }
    }

    fn scalars(&self, ports: &[Port]) -> Vec<Scalar> {
        let of = |port: &Port| (0..port.count).flat_map(|_| port.ty.scalars()).collect();
        ports.iter().flat_map(|port| self.custom.clone().unwrap_or_else(|| of(port))).collect()
    }

    pub fn inputs(&self) -> Vec<Scalar> {
        self.scalars(&self.collective.inputs())
    }

    pub fn outputs(&self) -> Vec<Scalar> {
        self.scalars(&self.collective.outputs())
    }

    /// The length of its rows, if every call gives the same constant.
    pub(crate) fn only_length(&self) -> Option<u32> {
        self.lengths.as_ref().filter(|all| all.len() == 1)?.first().copied()
    }

    /// How many scalars of the outputs come before those that are the same for the whole group.
    pub(crate) fn varying_outputs(&self) -> Option<usize> {
        Some(self.scalars(&self.collective.outputs()[..self.collective.uniform_outputs()?]).len())
    }
}

/// Why no strategy serves a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("the target has no subgroup operations")]
    NoSubgroups,
    #[error("on this target it goes through shared memory, and the workgroup size is unknown")]
    UnknownSize,
    #[error("on this target it goes through shared memory, which this stage lacks")]
    NoSharedMemory,
    #[error("on this target it needs a subgroup barrier, which the output language lacks")]
    NoSubgroupBarrier,
    #[error("it needs the lane's number, which wgpu gives only to a workgroup of one row")]
    NoLaneNumber,
    #[error("emulated lanes meet at a workgroup barrier, and only some invocations may reach this")]
    DivergentEmulation,
    #[error("only some invocations may reach it, and on this target it needs them all")]
    Divergent,
    #[error("{0} cannot be translated to the output language")]
    Untranslatable(Scalar),
}

impl Unsupported {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::NoSubgroups => {
                "use workgroup scope, pass --polyfill, or use a target with subgroups: \
                 --subgroup-ops basic or more, and --target-env vulkan1.1 or later for a Shader"
            }
            Self::UnknownSize => "pass --max-workgroup-size N, or add arithmetic to --subgroup-ops",
            Self::NoSharedMemory | Self::NoSubgroupBarrier => "add arithmetic to --subgroup-ops",
            Self::NoLaneNumber => {
                "give the workgroup a fixed size of one row, or pass --subgroup-size N and \
                 --assume-linear-layout"
            }
            Self::DivergentEmulation => {
                "move the call out of the branch, or drop --emulate-width and add arithmetic to \
                 --subgroup-ops"
            }
            Self::Divergent => {
                "move the call out of the branch, or add ballot,shuffle to --subgroup-ops"
            }
            Self::Untranslatable(_) => "use a 32-bit type, or emit SPIR-V",
        }
    }
}
