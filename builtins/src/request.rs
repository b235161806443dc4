//! What a call site asks for, and why it may be refused.

use crate::catalogue::{Collective, Holds, Kind, Operand, Port, Scalar};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

/// A collective, together with what the linker knows about its calls. Each request gets one plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request {
    pub collective: Collective,
    /// If the data have a type of the user's, the scalars of that type.
    pub custom: Option<Vec<Scalar>>,
    /// The same for the values that go with a sort's keys.
    pub payload: Option<Vec<Scalar>>,
    /// For each operand that is a constant in every call, its name and its possible values.
    pub constants: BTreeMap<&'static str, BTreeSet<u32>>,
    /// The names of the operands that are *settled*: in every call, each is a constant or a
    /// specialisation constant. The driver folds whatever a body computes from them.
    pub settled: BTreeSet<&'static str>,
    /// The number of items is a specialisation constant.
    pub has_open_items: bool,
    pub reach: Reach,
    /// It is at subgroup scope, and its id, `k` or `bits` may differ between lanes.
    pub has_varying_operand: bool,
    /// The user has promised that their operator commutes.
    pub commutes: bool,
    /// `Operand::LIVE` follows the collective's own inputs.
    pub has_live_flag: bool,
}

/// Which invocations are known to reach a call at subgroup scope together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    /// The whole workgroup does.
    Workgroup,
    /// Whole subgroups do, though perhaps not all of them.
    Subgroups,
    /// The call allows any set of lanes, and nothing shows whether all of them reach it.
    Unknown,
    /// Part of a subgroup may reach it without the rest.
    Lanes,
}

impl Reach {
    /// The reach to assume when nothing is known about the callers.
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
            settled: BTreeSet::new(),
            has_open_items: false,
            reach: Reach::Workgroup,
            has_varying_operand: false,
            commutes: false,
            has_live_flag: false,
        }
    }

    fn scalars(&self, ports: &[Port]) -> Vec<Scalar> {
        ports.iter().flat_map(|port| self.item(port).repeat(port.count as usize)).collect()
    }

    /// The scalars of one item of an operand or a result.
    pub(crate) fn item(&self, port: &Port) -> Vec<Scalar> {
        let user_type = match port.operand.holds {
            Holds::Data => self.custom.clone(),
            Holds::Payload => self.payload.clone(),
            Holds::Bool | Holds::Word | Holds::Ballot | Holds::Id(_) => None,
        };
        user_type.unwrap_or_else(|| port.ty.scalars().collect())
    }

    /// The scalars of one item of its data.
    pub(crate) fn element(&self) -> Vec<Scalar> {
        self.custom.clone().unwrap_or_else(|| self.collective.ty.scalars().collect())
    }

    pub(crate) fn operands(&self) -> Operands {
        let mut ranges = Vec::new();
        let mut start = 0;
        for port in self.collective.inputs() {
            let end = start + self.scalars(&[port]).len();
            ranges.push((port.operand.name, start..end));
            start = end;
        }
        if self.has_live_flag {
            ranges.push((Operand::LIVE.name, start..start + 1));
        }
        Operands(ranges)
    }

    /// The scalars of all its inputs, in order.
    pub fn inputs(&self) -> Vec<Scalar> {
        let mut scalars = self.scalars(&self.collective.inputs());
        scalars.extend(self.has_live_flag.then_some(Scalar::Bool));
        scalars
    }

    pub fn outputs(&self) -> Vec<Scalar> {
        self.scalars(&self.collective.outputs())
    }

    /// An operand's value, if every call gives the same constant.
    pub(crate) fn constant(&self, operand: Operand) -> Option<u32> {
        self.constants.get(operand.name).filter(|all| all.len() == 1)?.first().copied()
    }

    /// Whether the driver knows an operand's value. That is also true of one that the call lacks.
    pub(crate) fn is_settled(&self, operand: Operand) -> bool {
        self.settled.contains(operand.name) || !self.operands().has(operand)
    }

    /// Replaces each input that has such a value with the constant, so that the builder can fold it.
    pub(crate) fn substitute_constants<T: From<u32>>(&self, inputs: &mut [T]) {
        for (port, (_, range)) in self.collective.inputs().iter().zip(self.operands().0) {
            if let Some(constant) = self.constant(port.operand) {
                inputs[range.start] = constant.into();
            }
        }
    }

    /// How many scalars of the outputs come before those that are the same for the whole group.
    /// It is `None` if no output is the same for the whole group.
    pub(crate) fn varying_output_scalars(&self) -> Option<usize> {
        let first_uniform = self.collective.uniform_outputs()?;
        Some(self.scalars(&self.collective.outputs()[..first_uniform]).len())
    }
}

/// Each operand's name, and the range of a body's input scalars that belongs to it.
#[derive(Debug)]
pub(crate) struct Operands(Vec<(&'static str, Range<usize>)>);

impl Operands {
    /// An operand's scalars. There are none if the call has no such operand.
    pub fn get<'a, T>(&self, inputs: &'a [T], operand: Operand) -> &'a [T] {
        match self.0.iter().find(|(name, _)| *name == operand.name) {
            Some((_, range)) => &inputs[range.clone()],
            None => &[],
        }
    }

    pub fn rename(&mut self, from: Operand, to: Operand) {
        for (name, _) in &mut self.0 {
            if *name == from.name {
                *name = to.name;
            }
        }
    }

    pub fn has(&self, operand: Operand) -> bool {
        self.0.iter().any(|(name, _)| *name == operand.name)
    }

    /// An operand that is a single word, if the call has it.
    pub fn word<T: Copy>(&self, inputs: &[T], operand: Operand) -> Option<T> {
        self.get(inputs, operand).first().copied()
    }

    /// Whether the invocation takes part. Without a live flag, every invocation does.
    pub fn is_live<T: Copy + From<bool>>(&self, inputs: &[T]) -> T {
        self.get(inputs, Operand::LIVE).first().copied().unwrap_or(true.into())
    }

    /// The operands that give a range of bits: none, a count, or a first bit and a count.
    pub fn bit_range<T: Copy>(&self, inputs: &[T]) -> Vec<T> {
        [self.get(inputs, Operand::FIRST_BIT), self.get(inputs, Operand::BITS)].concat()
    }
}

/// The reason why no strategy can serve a request.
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
