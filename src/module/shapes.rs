//! The shapes of entry points' workgroups.

use super::{entry_point::EntryPoint, index::Module, instruction::Instruction, read::corrupt};
use crate::error::Result;
use spirv_group_builtins::{
    EntryShape, Id,
    spirv::{BuiltIn, ExecutionMode, Op},
};

/// Whether a fixed workgroup size has at least one invocation, and a count that fits in 32 bits.
fn is_launchable(shape: &EntryShape) -> bool {
    let EntryShape::Fixed([x, y, z]) = shape else { return true };
    let invocations = x.checked_mul(*y).and_then(|xy| xy.checked_mul(*z));
    invocations.is_some_and(|count| count > 0)
}

impl Module<'_> {
    /// The workgroup shape of each entry point, in the order of `entry_points`.
    pub fn shapes(&self) -> Result<Vec<EntryShape>> {
        let size_constant = self.globals().find(|global| {
            !global.is(Op::Variable)
                && global.result().and_then(|id| self.builtin(id)) == Some(BuiltIn::WorkgroupSize)
        });
        self.entry_points.iter().map(|entry| self.shape_of_entry(entry, size_constant)).collect()
    }

    /// A constant with the `WorkgroupSize` built-in overrides every execution mode.
    fn shape_of_entry(
        &self,
        entry: &EntryPoint,
        size_constant: Option<Instruction>,
    ) -> Result<EntryShape> {
        if !entry.has_workgroup() {
            return Ok(EntryShape::Unknown);
        }
        let shape = match size_constant {
            Some(vector) if vector.is(Op::SpecConstantOp) => {
                let size = self.integer_value(vector.id(2), vector.id(1), 3);
                size.map(|size| EntryShape::Constants(vec![size]))
            }
            Some(vector) => self.shape_of_constants(vector.from(3)),
            None => self.shape_of_modes(entry),
        };
        shape.filter(is_launchable).ok_or_else(|| {
            corrupt(format!("entry point `{}` has no usable workgroup size", entry.name))
        })
    }

    /// An entry point's execution modes, each as its number and its operands.
    pub fn modes_of(&self, entry: &EntryPoint) -> impl Iterator<Item = (u32, &[u32])> {
        let modes = self.modes.get(&entry.function()).into_iter().flatten();
        modes.map(|mode| (mode.word(2), mode.from(3)))
    }

    /// The operands of an execution mode, if the entry point has that mode.
    fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<&[u32]> {
        let (_, operands) = self.modes_of(entry).find(|(number, _)| *number == mode as u32)?;
        Some(operands)
    }

    fn shape_of_modes(&self, entry: &EntryPoint) -> Option<EntryShape> {
        if let Some(ids) = self.mode(entry, ExecutionMode::LocalSizeId) {
            return self.shape_of_constants(ids);
        }
        match self.mode(entry, ExecutionMode::LocalSize) {
            Some(extents) => extents.try_into().ok().map(EntryShape::Fixed),
            // Only an OpenCL kernel may leave its size to the launch.
            None => (entry.stage() == "kernel").then_some(EntryShape::Unknown),
        }
    }

    fn shape_of_constants(&self, ids: &[u32]) -> Option<EntryShape> {
        let ids = <[u32; 3]>::try_from(ids).ok()?.map(Id);
        if let [Some(x), Some(y), Some(z)] = ids.map(|id| self.constant(id)) {
            return Some(EntryShape::Fixed([x, y, z]));
        }
        let values = ids.into_iter().map(|id| self.integer_value(id, self.type_of(id)?, 1));
        values.collect::<Option<_>>().map(EntryShape::Constants)
    }
}
