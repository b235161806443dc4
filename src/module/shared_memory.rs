//! How much shared memory the user's own variables take.

use super::{index::Module, instruction::Instruction};
use spirv_group_builtins::{
    EntryShape, Id,
    spirv::{Decoration, Op, StorageClass},
};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The extent that an array is counted at if it follows a workgroup's size, and no promise says otherwise.
const LARGEST_EXTENT: u32 = 1024;
/// More than any real array's length has operations.
const MAX_STEPS: u32 = 64;

/// Gives an array's length from its constant.
type Lengths<'a> = &'a dyn Fn(Id) -> Option<u32>;

#[derive(Clone, Copy, Default)]
struct Layout {
    bytes: u32,
    align: u32,
    /// For a matrix, the larger of its rows and its columns.
    strides: u32,
    /// Specialisation may change its size.
    is_open: bool,
    /// It has an array whose length is not known.
    is_unknown: bool,
}

struct Variable {
    /// With specialisation constants at their defaults, and at their largest.
    layouts: [Layout; 2],
    is_block: bool,
}

/// The module's Workgroup variables.
pub struct SharedMemory {
    variables: BTreeMap<Id, Variable>,
    /// Each counts as a multiple of this many bytes.
    granule: u32,
    /// The one that is lent for scratch.
    pub lent: Option<Id>,
}

/// One entry point's use of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct SharedUse {
    /// With specialisation constants at their defaults.
    pub bytes: u32,
    /// However it is specialised. `None` if that has no bound.
    pub most_bytes: Option<u32>,
    pub has_plain: bool,
    pub has_lent: bool,
    pub has_open_block: bool,
}

fn round_up(bytes: u32, align: u32) -> u32 {
    bytes.checked_next_multiple_of(align.max(1)).unwrap_or(u32::MAX)
}

impl SharedMemory {
    pub fn new(
        module: &Module,
        shapes: &[EntryShape],
        max_invocations: Option<u32>,
        granule: u32,
    ) -> Self {
        let spec_id = |id| module.decoration(id, Decoration::SpecId).map(|own| own.word(3));
        let extents = shapes
            .iter()
            .flat_map(|shape| if let EntryShape::Constants(all) = shape { &all[..] } else { &[] });
        let extents: HashSet<(Option<u32>, Option<Id>)> = extents
            .map(|own| (spec_id(own.id), Some(own.id).filter(|id| spec_id(*id).is_none())))
            .collect();
        let as_extent = |id| {
            let is_extent =
                extents.contains(&(spec_id(id), Some(id).filter(|id| spec_id(*id).is_none())));
            is_extent.then_some(max_invocations.unwrap_or(LARGEST_EXTENT))
        };
        let lengths: [Lengths; 2] = [&|id| module.default_value(id), &|id| {
            module.upper_bound(id, &as_extent, &mut { MAX_STEPS })
        }];
        // A type is defined after its parts, so one pass lays them all out.
        let (mut layouts, mut variables) = ([HashMap::new(), HashMap::new()], BTreeMap::new());
        for global in module.globals() {
            let pointee = match global.op() {
                Some(Op::Variable) => module.pointee(global.id(1)),
                Some(Op::UntypedVariableKHR) => Some(global.id(4)),
                _ => None,
            };
            if let Some(ty) = pointee.filter(|_| global.word(3) == StorageClass::Workgroup as u32) {
                let layouts = layouts
                    .each_ref()
                    .map(|known: &HashMap<Id, Layout>| known.get(&ty).copied().unwrap_or_default());
                let is_block = module.decoration(ty, Decoration::Block).is_some();
                variables.insert(global.id(2), Variable { layouts, is_block });
            }
            for (known, lengths) in layouts.iter_mut().zip(lengths) {
                known.extend(
                    module.layout(global, known, lengths).map(|layout| (global.id(1), layout)),
                );
            }
        }
        Self { variables, granule, lent: None }
    }

    pub fn is_empty(&self) -> bool {
        self.variables.is_empty()
    }

    pub fn contains(&self, id: Id) -> bool {
        self.variables.contains_key(&id)
    }

    pub fn blocks(&self) -> impl Iterator<Item = Id> {
        self.variables.iter().filter(|(_, variable)| variable.is_block).map(|(id, _)| *id)
    }

    /// Plain variables lie one after another, and blocks on top of each other.
    pub fn use_of(&self, ids: impl IntoIterator<Item = Id>) -> SharedUse {
        let ids: Vec<Id> = ids.into_iter().collect();
        let used: Vec<&Variable> = ids.iter().filter_map(|id| self.variables.get(id)).collect();
        let [bytes, most_bytes] = [0, 1].map(|which| {
            let end = used.iter().fold(0, |end: u32, Variable { layouts, is_block }| {
                let (own, bytes) = (layouts[which], round_up(layouts[which].bytes, self.granule));
                let align = if self.granule > 1 { 1 } else { own.align };
                if *is_block { end.max(bytes) } else { round_up(end, align).saturating_add(bytes) }
            });
            round_up(end, 4)
        });
        SharedUse {
            bytes,
            most_bytes: used
                .iter()
                .all(|own| !own.layouts[1].is_unknown)
                .then_some(most_bytes.max(bytes)),
            has_lent: self.lent.is_some_and(|lent| ids.contains(&lent)),
            has_plain: used.iter().any(|own| !own.is_block),
            has_open_block: used.iter().any(|own| own.is_block && own.layouts[0].is_open),
        }
    }
}

impl Module<'_> {
    /// A type's explicit layout, or else the storage buffer layout that Vulkan bounds it by.
    fn layout(
        &self,
        ty: Instruction,
        known: &HashMap<Id, Layout>,
        lengths: Lengths,
    ) -> Option<Layout> {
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
                let count = lengths(ty.id(3));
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
