//! The shapes of entry points' workgroups.

use super::{entry_point::EntryPoint, index::Module, read::corrupt};
use crate::error::Result;
use spirv_group_builtins::{
    EntryShape, Id,
    spirv::{BuiltIn, ExecutionMode, Op},
};

impl Module<'_> {
    /// Each entry point's shape. A `WorkgroupSize` constant overrides every execution mode.
    pub fn shapes(&self) -> Result<Vec<EntryShape>> {
        let overriding = self.globals().find(|global| {
            !global.is(Op::Variable)
                && global.result().and_then(|id| self.builtin(id)) == Some(BuiltIn::WorkgroupSize)
        });
        let shape = |entry: &EntryPoint| {
            if !entry.has_workgroup() {
                return Ok(EntryShape::Unknown);
            }
            let shape = match overriding {
                Some(vector) if vector.is(Op::SpecConstantOp) => self
                    .integers(vector.id(2), vector.id(1), 3)
                    .map(|v| EntryShape::Constants(vec![v])),
                Some(vector) => self.shape_of_constants(vector.from(3)),
                None => self.shape_of_modes(entry),
            };
            let is_launchable = |shape: &EntryShape| match shape {
                EntryShape::Fixed([x, y, z]) => {
                    x.checked_mul(*y).and_then(|xy| xy.checked_mul(*z)).is_some_and(|n| n > 0)
                }
                _ => true,
            };
            let cause = || format!("entry point `{}` has no usable workgroup size", entry.name);
            shape.filter(is_launchable).ok_or_else(|| corrupt(cause()))
        };
        self.entry_points.iter().map(shape).collect()
    }

    pub fn modes_of(&self, entry: &EntryPoint) -> impl Iterator<Item = (u32, &[u32])> {
        let modes = self.modes.get(&entry.function()).into_iter().flatten();
        modes.map(|mode| (mode.word(2), mode.from(3)))
    }

    fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<&[u32]> {
        self.modes_of(entry).find(|(own, _)| *own == mode as u32).map(|(_, operands)| operands)
    }

    fn shape_of_modes(&self, entry: &EntryPoint) -> Option<EntryShape> {
        if let Some(ids) = self.mode(entry, ExecutionMode::LocalSizeId) {
            return self.shape_of_constants(ids);
        }
        match self.mode(entry, ExecutionMode::LocalSize) {
            Some(extents) => extents.try_into().ok().map(EntryShape::Fixed),
            None => (entry.stage() == "kernel").then_some(EntryShape::Unknown),
        }
    }

    fn shape_of_constants(&self, ids: &[u32]) -> Option<EntryShape> {
        let ids = <[u32; 3]>::try_from(ids).ok()?.map(Id);
        if let [Some(x), Some(y), Some(z)] = ids.map(|id| self.constant(id)) {
            return Some(EntryShape::Fixed([x, y, z]));
        }
        let values = ids.into_iter().map(|id| self.integers(id, self.type_of(id)?, 1));
        values.collect::<Option<_>>().map(EntryShape::Constants)
    }
}
