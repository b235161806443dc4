//! Reads what is particular to an entry point: its stage, its workgroup size and its inputs.

use super::{
    lowering::{Lowering, View},
    names::BUILTINS,
    types::Ty,
    value::{Held, Value},
};
use crate::{
    error::Result,
    languages::wgsl::syntax::{Declaration, Function, Item, Variable},
    module::encode,
};
use spirv_group_builtins::{
    Id,
    spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass},
};

/// SPIR-V's name for each stage, in the order of `Tree::STAGES`.
const EXECUTION_MODELS: [ExecutionModel; 9] = [
    ExecutionModel::GLCompute,
    ExecutionModel::Fragment,
    ExecutionModel::Vertex,
    ExecutionModel::TaskEXT,
    ExecutionModel::MeshEXT,
    ExecutionModel::RayGenerationKHR,
    ExecutionModel::AnyHitKHR,
    ExecutionModel::ClosestHitKHR,
    ExecutionModel::MissKHR,
];

/// The built-in values that number invocations and workgroups. To the analysis, `workgroup_index`
/// is the same as `workgroup_id`: some value on which a workgroup agrees.
const IDS: [(&str, BuiltIn); 6] = [
    ("local_invocation_id", BuiltIn::LocalInvocationId),
    ("local_invocation_index", BuiltIn::LocalInvocationIndex),
    ("global_invocation_id", BuiltIn::GlobalInvocationId),
    ("workgroup_id", BuiltIn::WorkgroupId),
    ("workgroup_index", BuiltIn::WorkgroupId),
    ("num_workgroups", BuiltIn::NumWorkgroups),
];

impl Lowering<'_> {
    /// Declares the function with this id as an entry point. `stage` is its index in `Tree::STAGES`.
    pub fn declare_entry_point(
        &mut self,
        id: Id,
        stage: usize,
        declaration: &Declaration,
        function: &Function,
    ) -> Result<()> {
        use ExecutionModel::{GLCompute, MeshEXT, TaskEXT};
        let model = EXECUTION_MODELS[stage];
        self.out.say(Op::EntryPoint, &[model as u32, id.0], self.word(declaration.name));
        if matches!(model, GLCompute | TaskEXT | MeshEXT) {
            self.declare_workgroup_size(id, declaration, function)?;
        }
        Ok(())
    }

    fn declare_workgroup_size(
        &mut self,
        id: Id,
        declaration: &Declaration,
        function: &Function,
    ) -> Result<()> {
        let attribute = self.tree.attribute(&function.attributes, "workgroup_size");
        let written = attribute.map_or(&[][..], |attribute| &attribute.arguments);
        let mut extents = self.values(written)?;
        extents.resize(3, Value::word(1));

        let is_known_to_be_empty = |extent: &Value| {
            let is_known = extent.held == Held::Constant && extent.known.is_some();
            is_known && extent.fixed().is_none_or(|size| size == 0)
        };
        let mut fixed_extents = extents.iter().filter_map(Value::fixed);
        let overflows = fixed_extents.try_fold(1u32, u32::checked_mul).is_none();
        if written.is_empty() || overflows || extents.iter().any(is_known_to_be_empty) {
            let cause = format!("`{}` has no usable @workgroup_size", self.word(declaration.name));
            return Err(self.tree.text.invalid(declaration.name, cause));
        }

        let all_fixed: Option<Vec<u32>> = extents.iter().map(Value::fixed).collect();
        if let Some(sizes) = &all_fixed {
            self.model.fixed_sizes.insert(declaration.name, sizes.iter().product());
        }
        let mode = match all_fixed {
            Some(sizes) => encode(
                Op::ExecutionMode,
                [vec![id.0, ExecutionMode::LocalSize as u32], sizes].concat(),
            ),
            None => {
                let mut operands = vec![id.0, ExecutionMode::LocalSizeId as u32];
                operands.extend(extents.iter().map(|extent| self.opened(extent).0));
                encode(Op::ExecutionModeId, operands)
            }
        };
        self.out.preamble.extend(mode);
        Ok(())
    }

    /// The value of an entry point's parameter, or of a member of one.
    ///
    /// `entry` is the token of the entry point's name. `path` is how the source reaches the value,
    /// such as `ids.local`.
    pub fn input(&mut self, entry: usize, path: &str, variable: &Variable, ty: &Ty) -> Value {
        let tree = self.tree;
        if let Ty::Struct(structure) = ty
            && let Some(declaration) =
                tree.declarations.iter().find(|found| tree.text.word(found.name) == structure.name)
            && let Item::Struct(fields) = &declaration.item
        {
            let mut members = Vec::new();
            for (field, (name, member_type)) in fields.iter().zip(&structure.members) {
                members.push(self.input(entry, &format!("{path}.{name}"), field, member_type));
            }
            return self.construct(ty, members);
        }

        let pointee = self.out.ty(ty);
        let pointer = self.out.variable(StorageClass::Input, pointee);
        if let Some(name) = tree.builtin(variable) {
            self.model.inputs.insert((entry, name.to_owned()), path.to_owned());
            self.mark_builtin(pointer, name);
        }
        Value::computed(ty, self.out.instruction(Op::Load, ty, &[pointer.0]))
    }

    /// Decorates an input variable with its built-in. One that is left plain counts as divergent.
    fn mark_builtin(&mut self, variable: Id, name: &str) {
        if BUILTINS.iter().any(|(subgroup_builtin, _)| *subgroup_builtin == name) {
            self.model.uses_subgroups = true;
            self.out.capabilities.insert(Capability::GroupNonUniform);
        }
        // WGSL's own analysis follows no arithmetic on an invocation's ids.
        if self.view == View::Language && name.contains("invocation") {
            return;
        }
        if let Some((_, builtin)) =
            IDS.into_iter().chain(BUILTINS).find(|(known, _)| *known == name)
        {
            self.out.decorate(variable, Decoration::BuiltIn, builtin as u32);
        }
    }
}
