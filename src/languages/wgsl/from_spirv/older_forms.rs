//! Says in SPIR-V 1.0's instructions what naga cannot read, or misreads, in their other forms.

use crate::{
    module::{Edits, HEADER_WORDS, Module, Section, encode},
    splice::FreshIds,
};
use spirv_group_builtins::{
    EntryShape, Id,
    spirv::{ExecutionMode, Op},
};

/// The most parts of a composite that is selected one member at a time.
const MAX_SELECTS: u32 = 1024;
/// The deepest such composite. It bounds the recursion.
const MAX_DEPTH: u32 = 32;

pub fn rewrite(module: &Module) -> Vec<u32> {
    let mut edits = Edits::new(module);
    let mut ids = FreshIds::new(module);
    state_workgroup_sizes(module, &mut edits);
    for select in module.all().filter(|instruction| instruction.is(Op::Select)) {
        let ty = select.id(1);
        if member_types(module, ty).is_none() {
            continue;
        }
        let mut selection = Selection {
            module,
            ids: &mut ids,
            condition: select.word(3),
            code: Vec::new(),
            spare_selects: MAX_SELECTS,
        };
        if selection.select(ty, select.word(2), [select.word(4), select.word(5)], 0).is_some() {
            edits.replace(select, selection.code);
        }
    }
    ids.finish(edits)
}

/// naga reads only `LocalSize`. It ignores the `WorkgroupSize` constant, which overrides that mode.
fn state_workgroup_sizes(module: &Module, edits: &mut Edits) {
    let shapes = module.shapes().unwrap_or_default();
    let size_modes = [ExecutionMode::LocalSize as u32, ExecutionMode::LocalSizeId as u32];
    for mode in module.instructions(HEADER_WORDS..module.end_of(Section::Names)) {
        let is_mode = mode.is(Op::ExecutionMode) || mode.is(Op::ExecutionModeId);
        if !is_mode || !size_modes.contains(&mode.word(2)) {
            continue;
        }
        let entry = module.entry_points.iter().position(|entry| entry.function() == mode.id(1));
        if let Some(&EntryShape::Fixed([x, y, z])) = entry.and_then(|entry| shapes.get(entry)) {
            let operands = [mode.word(1), ExecutionMode::LocalSize as u32, x, y, z];
            edits.replace(mode, encode(Op::ExecutionMode, operands));
        }
    }
}

/// The types of the members of a struct, an array or a matrix. WGSL's `select` takes none of those.
fn member_types(module: &Module, ty: Id) -> Option<Vec<Id>> {
    let definition = module.definition(ty)?;
    let count = match definition.op()? {
        Op::TypeStruct => return Some(definition.from(2).iter().copied().map(Id).collect()),
        Op::TypeArray => module.constant(definition.id(3))?,
        Op::TypeMatrix => definition.word(3),
        _ => return None,
    };
    (count <= MAX_SELECTS).then(|| vec![definition.id(2); count as usize])
}

/// The instructions that replace one `OpSelect` of a composite.
struct Selection<'a> {
    module: &'a Module<'a>,
    ids: &'a mut FreshIds,
    condition: u32,
    code: Vec<u32>,
    spare_selects: u32,
}

impl Selection<'_> {
    /// `None` if the composite is too large.
    fn select(&mut self, ty: Id, result: u32, sides: [u32; 2], depth: u32) -> Option<()> {
        self.spare_selects = self.spare_selects.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let Some(members) = member_types(self.module, ty) else {
            self.code
                .extend(encode(Op::Select, [ty.0, result, self.condition, sides[0], sides[1]]));
            return Some(());
        };
        let mut operands = vec![ty.0, result];
        for (member, index) in members.into_iter().zip(0..) {
            let parts = sides.map(|side| {
                let part = self.ids.take();
                self.code.extend(encode(Op::CompositeExtract, [member.0, part, side, index]));
                part
            });
            let chosen = self.ids.take();
            self.select(member, chosen, parts, depth + 1)?;
            operands.push(chosen);
        }
        self.code.extend(encode(Op::CompositeConstruct, operands));
        Some(())
    }
}
