//! How much shared memory the user's own variables take.

use super::{index::Module, instruction::Instruction};
use spirv_group_builtins::{
    Id,
    spirv::{Decoration, Op, StorageClass},
};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, Default)]
struct Layout {
    bytes: u32,
    align: u32,
    /// For a matrix, the larger of its rows and its columns.
    strides: u32,
    /// Specialisation may change its size.
    is_open: bool,
    /// Its size is an expression that we cannot work out.
    is_unknown: bool,
}

struct Variable {
    layout: Layout,
    is_block: bool,
}

/// The module's Workgroup variables.
pub struct SharedMemory(BTreeMap<Id, Variable>);

/// One entry point's use of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct SharedUse {
    pub bytes: u32,
    pub has_plain: bool,
    pub has_open_block: bool,
    pub has_unknown_size: bool,
}

fn round_up(bytes: u32, align: u32) -> u32 {
    bytes.checked_next_multiple_of(align.max(1)).unwrap_or(u32::MAX)
}

impl SharedMemory {
    pub fn new(module: &Module) -> Self {
        // A type is defined after its parts, so one pass lays them all out.
        let (mut layouts, mut variables) = (HashMap::new(), BTreeMap::new());
        for global in module.globals() {
            let pointee = match global.op() {
                Some(Op::Variable) => module.pointee(global.id(1)),
                Some(Op::UntypedVariableKHR) => Some(global.id(4)),
                _ => None,
            };
            if let Some(ty) = pointee.filter(|_| global.word(3) == StorageClass::Workgroup as u32) {
                let layout = layouts.get(&ty).copied().unwrap_or_default();
                let is_block = module.decoration(ty, Decoration::Block).is_some();
                variables.insert(global.id(2), Variable { layout, is_block });
            } else if let Some(layout) = module.layout(global, &layouts) {
                layouts.insert(global.id(1), layout);
            }
        }
        Self(variables)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, id: Id) -> bool {
        self.0.contains_key(&id)
    }

    pub fn blocks(&self) -> impl Iterator<Item = Id> {
        self.0.iter().filter(|(_, variable)| variable.is_block).map(|(id, _)| *id)
    }

    /// Plain variables lie one after another, and blocks on top of each other.
    pub fn use_of(&self, ids: impl IntoIterator<Item = Id>) -> SharedUse {
        let mut sum = SharedUse::default();
        for &Variable { layout, is_block } in ids.into_iter().filter_map(|id| self.0.get(&id)) {
            let end = round_up(sum.bytes, layout.align).saturating_add(layout.bytes);
            sum.bytes = if is_block { sum.bytes.max(layout.bytes) } else { end };
            sum.has_unknown_size |= layout.is_unknown;
            sum.has_plain |= !is_block;
            sum.has_open_block |= is_block && layout.is_open;
        }
        SharedUse { bytes: round_up(sum.bytes, 4), ..sum }
    }
}

impl Module<'_> {
    /// A type's explicit layout, or else the storage buffer layout that Vulkan bounds it by.
    fn layout(&self, ty: Instruction, known: &HashMap<Id, Layout>) -> Option<Layout> {
        let part = |word| known.get(&ty.id(word)).copied();
        let scalar = |bytes| Layout { bytes, align: bytes, ..Layout::default() };
        let repeat = |part: Layout, stride: Option<u32>, count: u32| {
            let stride = stride.unwrap_or(round_up(part.bytes, part.align));
            Layout { bytes: stride.saturating_mul(count), ..part }
        };
        Some(match ty.op()? {
            Op::TypeBool => scalar(4),
            Op::TypeInt | Op::TypeFloat => scalar(ty.word(2) / 8),
            Op::TypePointer | Op::TypeUntypedPointerKHR => scalar(8),
            Op::TypeVector => {
                let (part, count) = (part(2)?, ty.word(3));
                let align = part.align.saturating_mul(if count == 3 { 4 } else { count });
                Layout { align, strides: count, ..repeat(part, None, count) }
            }
            Op::TypeMatrix => {
                let (column, count) = (part(2)?, ty.word(3));
                Layout { strides: column.strides.max(count), ..repeat(column, None, count) }
            }
            Op::TypeArray => {
                let stride = self.decoration(ty.id(1), Decoration::ArrayStride).map(|d| d.word(3));
                let count = self.default_value(ty.id(3));
                let array = repeat(part(2)?, stride, count.unwrap_or(1));
                let is_open = array.is_open || self.constant(ty.id(3)).is_none();
                Layout {
                    strides: 0,
                    is_open,
                    is_unknown: array.is_unknown || count.is_none(),
                    ..array
                }
            }
            Op::TypeStruct => self.struct_layout(ty, known),
            _ => return None,
        })
    }

    fn struct_layout(&self, ty: Instruction, known: &HashMap<Id, Layout>) -> Layout {
        let members = self.decorations(ty.id(1)).filter(|found| found.is(Op::MemberDecorate));
        let stated: HashMap<_, _> = members.map(|d| ((d.word(2), d.word(3)), d.word(4))).collect();
        let mut whole = Layout::default();
        for (index, member) in (0..).zip(ty.from(2)) {
            let member = known.get(&Id(*member)).copied().unwrap_or_default();
            let stated = |decoration| stated.get(&(index, decoration as u32)).copied();
            let offset = stated(Decoration::Offset).unwrap_or(round_up(whole.bytes, member.align));
            let strided =
                stated(Decoration::MatrixStride).unwrap_or(0).saturating_mul(member.strides);
            whole.bytes = whole.bytes.max(offset.saturating_add(member.bytes.max(strided)));
            whole.align = whole.align.max(member.align);
            whole.is_unknown |= member.is_unknown;
            whole.is_open |= member.is_open;
        }
        whole
    }
}
