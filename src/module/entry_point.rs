//! Entry points and their stages.

use super::instruction::Instruction;
use spirv_group_builtins::{Id, spirv::ExecutionModel as Stage};

#[derive(Debug)]
pub struct EntryPoint<'a> {
    /// The `OpEntryPoint`.
    pub instruction: Instruction<'a>,
    pub name: String,
    /// The ids of the global variables that the `OpEntryPoint` lists.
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
