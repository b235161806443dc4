//! The values that may differ between the invocations of a workgroup, whatever else does.

use crate::{
    find::{Site, lane_op},
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    EntryShape, Id, Kind, LaneOp, Scope,
    spirv::{BuiltIn, Op},
};

pub struct Sources {
    /// The axes along which every workgroup has one invocation.
    is_flat: [bool; 3],
}

impl Sources {
    pub fn new(module: &Module) -> Self {
        let shapes = module.shapes().unwrap_or_default();
        let is_flat = |axis: usize, shape: &EntryShape| match shape {
            EntryShape::Fixed(extents) => extents[axis] == 1,
            EntryShape::Constants(extents) => {
                extents.get(axis).is_some_and(|own| module.constant(own.id) == Some(1))
            }
            EntryShape::Unknown => false,
        };
        Self {
            is_flat: [0, 1, 2]
                .map(|axis| !shapes.is_empty() && shapes.iter().all(|shape| is_flat(axis, shape))),
        }
    }

    /// What to call a component of an input variable, if it may differ.
    pub fn input(&self, module: &Module, variable: Id, component: usize) -> Option<String> {
        use BuiltIn::*;
        match module.builtin(variable) {
            Some(WorkgroupId | NumWorkgroups | WorkgroupSize | EnqueuedWorkgroupSize | WorkDim) => {
                None
            }
            Some(
                GlobalSize | GlobalOffset | SubgroupSize | SubgroupMaxSize | DrawIndex | ViewIndex,
            ) => None,
            Some(NumSubgroups | NumEnqueuedSubgroups | DeviceIndex) => None,
            Some(LocalInvocationId | GlobalInvocationId)
                if self.is_flat.get(component) == Some(&true) =>
            {
                None
            }
            Some(builtin) => Some(format!("the built-in {builtin:?}")),
            None => Some("a stage input".to_owned()),
        }
    }
}

/// What to call an instruction's result, if it may differ though its operands do not.
pub fn instruction(instruction: Instruction) -> Option<String> {
    let name = instruction.grammar?.opname;
    let follows_operands = matches!(
        lane_op(instruction),
        Some(
            LaneOp::All
                | LaneOp::Any
                | LaneOp::AllEqual
                | LaneOp::Broadcast
                | LaneOp::BroadcastFirst
        )
    );
    let varies = name.starts_with("Atomic") && !instruction.is(Op::AtomicLoad)
        || lane_op(instruction).is_some() && !follows_operands;
    varies.then(|| format!("the result of Op{name}"))
}

/// What to call a site's output of this number, unless the whole workgroup gets the same.
pub fn output(site: &Site, number: usize) -> Option<String> {
    let call = &site.call;
    let is_uniform = call.kind == Kind::Polyfill(LaneOp::Width)
        || call.kind == Kind::Polyfill(LaneOp::Subgroups)
        || call.requests().all(|request| {
            let collective = request.collective;
            collective.scope == Scope::Workgroup
                && collective.uniform_outputs().is_some_and(|first| number >= first)
        });
    (!is_uniform).then(|| format!("the result of Op{}", call.kind.name()))
}
