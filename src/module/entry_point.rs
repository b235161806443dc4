//! Entry points: their stages and workgroup shapes.

use super::{Instruction, Module, corrupt};
use crate::error::Result;
use spirv_group_builtins::{
    EntryShape, Id,
    spirv::{BuiltIn, ExecutionMode, ExecutionModel as Stage, Op},
};

#[derive(Debug)]
pub struct EntryPoint<'a> {
    pub instruction: Instruction<'a>,
    pub name: String,
    pub interface: &'a [u32],
}

impl EntryPoint<'_> {
    pub fn function(&self) -> Id {
        self.instruction.id(2)
    }

    /// The stage as Vulkan names it, in lower case with spaces.
    pub fn stage(&self) -> &'static str {
        match Stage::from_u32(self.instruction.word(1)) {
            Some(Stage::Kernel) => "kernel",
            Some(Stage::GLCompute) => "compute",
            Some(Stage::TaskEXT | Stage::TaskNV) => "task",
            Some(Stage::MeshEXT | Stage::MeshNV) => "mesh",
            Some(Stage::Vertex) => "vertex",
            Some(Stage::TessellationControl) => "tessellation control",
            Some(Stage::TessellationEvaluation) => "tessellation evaluation",
            Some(Stage::Geometry) => "geometry",
            Some(Stage::Fragment) => "fragment",
            Some(Stage::RayGenerationKHR) => "raygen",
            Some(Stage::IntersectionKHR) => "intersection",
            Some(Stage::AnyHitKHR) => "any hit",
            Some(Stage::ClosestHitKHR) => "closest hit",
            Some(Stage::MissKHR) => "miss",
            Some(Stage::CallableKHR) => "callable",
            None => "unknown",
        }
    }

    pub fn has_workgroup(&self) -> bool {
        ["kernel", "compute", "task", "mesh"].contains(&self.stage())
    }

    pub fn is_fragment(&self) -> bool {
        self.instruction.word(1) == Stage::Fragment as u32
    }

    pub fn traces_rays(&self) -> bool {
        let stages = Stage::RayGenerationKHR as u32..=Stage::CallableKHR as u32;
        stages.contains(&self.instruction.word(1))
    }
}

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

    fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<&[u32]> {
        let modes = self.modes.get(&entry.function())?;
        modes.iter().find(|found| found.word(2) == mode as u32).map(|found| found.from(3))
    }

    pub fn has_local_size_id(&self) -> bool {
        self.entry_points.iter().any(|entry| self.mode(entry, ExecutionMode::LocalSizeId).is_some())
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
