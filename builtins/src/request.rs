//! What a call site asks for, and why it may be refused.

use crate::catalogue::{Collective, Holds, Kind, Operand, Port, Scalar};
use std::collections::{BTreeMap, BTreeSet};

/// A collective, with what the linker knows of its calls. Each gets one plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request {
    pub collective: Collective,
    /// For a custom fold, the scalars of the user's type.
    pub custom: Option<Vec<Scalar>>,
    /// And of the values that go with its keys.
    pub payload: Option<Vec<Scalar>>,
    /// By name, the values that the calls give an operand, if they are all constants.
    pub constants: BTreeMap<&'static str, BTreeSet<u32>>,
    /// The number of items is a specialisation constant.
    pub has_open_items: bool,
    pub reach: Reach,
    /// It is a subgroup's broadcast whose id may differ between lanes, and so is done as a shuffle.
    pub has_varying_id: bool,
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
        Self {
            collective,
            custom: None,
            payload: None,
            constants: BTreeMap::new(),
            has_open_items: false,
            reach: Reach::Workgroup,
            has_varying_id: false,
        }
    }

    fn scalars(&self, ports: &[Port]) -> Vec<Scalar> {
        ports.iter().flat_map(|port| self.item(port).repeat(port.count as usize)).collect()
    }

    pub(crate) fn item(&self, port: &Port) -> Vec<Scalar> {
        let own = match port.operand.holds {
            Holds::Data => self.custom.clone(),
            Holds::Payload => self.payload.clone(),
            Holds::Bool | Holds::Word | Holds::Ballot | Holds::Id(_) => None,
        };
        own.unwrap_or_else(|| port.ty.scalars().collect())
    }

    /// The scalars of one item of its data.
    pub(crate) fn element(&self) -> Vec<Scalar> {
        self.custom.clone().unwrap_or_else(|| self.collective.ty.scalars().collect())
    }

    pub(crate) fn operands(&self) -> Operands {
        let lengths = self
            .collective
            .inputs()
            .into_iter()
            .map(|port| (port.operand.name, self.scalars(&[port]).len()));
        Operands(lengths.collect())
    }

    pub fn inputs(&self) -> Vec<Scalar> {
        self.scalars(&self.collective.inputs())
    }

    pub fn outputs(&self) -> Vec<Scalar> {
        self.scalars(&self.collective.outputs())
    }

    /// An operand's value, if every call gives the same constant.
    pub(crate) fn constant(&self, operand: Operand) -> Option<u32> {
        self.constants.get(operand.name).filter(|all| all.len() == 1)?.first().copied()
    }

    /// Puts those constants in their inputs' places.
    pub(crate) fn fix_constants<T: From<u32>>(&self, inputs: &mut [T]) {
        let mut at = 0;
        for port in self.collective.inputs() {
            self.constant(port.operand).into_iter().for_each(|only| inputs[at] = only.into());
            at += self.scalars(&[port]).len();
        }
    }

    /// How many scalars of the outputs come before those that are the same for the whole group.
    pub(crate) fn varying_outputs(&self) -> Option<usize> {
        Some(self.scalars(&self.collective.outputs()[..self.collective.uniform_outputs()?]).len())
    }
}

/// Each operand's name, and how many of a body's inputs are its own.
#[derive(Debug)]
pub(crate) struct Operands(Vec<(&'static str, usize)>);

impl Operands {
    /// Its inputs. There are none if the call has no such operand.
    pub fn get<'a, T>(&self, inputs: &'a [T], operand: Operand) -> &'a [T] {
        let Some(at) = self.0.iter().position(|(name, _)| *name == operand.name) else {
            return &[];
        };
        &inputs[self.0[..at].iter().map(|(_, len)| len).sum()..][..self.0[at].1]
    }

    pub fn rename(&mut self, from: Operand, to: Operand) {
        self.0
            .iter_mut()
            .filter(|(name, _)| *name == from.name)
            .for_each(|(name, _)| *name = to.name);
    }

    pub fn has(&self, operand: Operand) -> bool {
        self.0.iter().any(|(name, _)| *name == operand.name)
    }

    pub fn word<T: Copy>(&self, inputs: &[T], operand: Operand) -> Option<T> {
        self.get(inputs, operand).first().copied()
    }

    /// The operands of a range of bits: none, a count, or a start and a count.
    pub fn bit_range<T: Copy>(&self, inputs: &[T]) -> Vec<T> {
        [self.get(inputs, Operand::FIRST_BIT), self.get(inputs, Operand::BITS)].concat()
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

pub(crate) type Result<T> = std::result::Result<T, Unsupported>;
