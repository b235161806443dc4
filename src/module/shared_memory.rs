//! How much shared memory the user's own variables take.

use super::{index::Module, instruction::Instruction};
use spirv_group_builtins::{
    EntryShape, Id,
    spirv::{Decoration, Op, StorageClass},
};
use std::collections::{BTreeMap, HashMap, HashSet};

/// An array whose length depends on a specialisable workgroup extent is sized for this extent,
/// unless the user promises a maximum. It is the usual limit on a workgroup's invocations.
const DEFAULT_MAX_EXTENT: u32 = 1024;
/// How many operations are followed to bound an array's length. Real lengths have far fewer.
const MAX_LENGTH_OPERATIONS: u32 = 64;
/// An entry point's total is rounded up to whole 32-bit words.
const WORD_BYTES: u32 = 4;

/// Gives an array's length from the id of its length constant.
type Lengths<'a> = &'a dyn Fn(Id) -> Option<u32>;

/// The size and alignment of a type.
#[derive(Clone, Copy, Default)]
struct Layout {
    bytes: u32,
    align: u32,
    /// How many `MatrixStride`s the type can span: for a matrix, the larger of its row count and
    /// its column count, which covers both row-major and column-major order.
    strides: u32,
    /// Whether specialisation can change its size.
    is_specialisable: bool,
    /// Whether it contains an array whose length could not be worked out.
    is_unknown: bool,
}

struct Variable {
    /// Its layout with specialisation constants at their defaults.
    default_layout: Layout,
    /// Its layout with specialisation constants at their largest.
    largest_layout: Layout,
    /// Whether its type is decorated `Block`. All such variables alias each other.
    is_block: bool,
}

/// The module's Workgroup variables.
pub struct SharedMemory {
    variables: BTreeMap<Id, Variable>,
    /// The size of each variable is rounded up to a multiple of this many bytes.
    granule: u32,
    /// The variable that the user lends to the linker as scratch.
    pub lent: Option<Id>,
}

/// The shared memory that one entry point uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct SharedUse {
    /// Its size with specialisation constants at their defaults.
    pub bytes: u32,
    /// Its largest size under any specialisation. `None` if there is no bound.
    pub most_bytes: Option<u32>,
    /// Whether it uses a variable that is not a `Block`.
    pub has_plain: bool,
    /// Whether it uses the variable that is lent as scratch.
    pub has_lent: bool,
    /// Whether it uses a `Block` whose size specialisation can change.
    pub has_open_block: bool,
}

/// Identifies a constant. Compilers can emit several constants with one `SpecId`, and those always
/// have the same value.
#[derive(PartialEq, Eq, Hash)]
enum ConstantKey {
    SpecId(u32),
    Id(Id),
}

impl ConstantKey {
    fn new(module: &Module, id: Id) -> Self {
        match module.decoration(id, Decoration::SpecId) {
            Some(decoration) => Self::SpecId(decoration.word(3)),
            None => Self::Id(id),
        }
    }
}

/// The constants that give the extents of workgroups whose size can be specialised.
fn extent_constants(module: &Module, shapes: &[EntryShape]) -> HashSet<ConstantKey> {
    let mut keys = HashSet::new();
    for shape in shapes {
        if let EntryShape::Constants(extents) = shape {
            keys.extend(extents.iter().map(|extent| ConstantKey::new(module, extent.id)));
        }
    }
    keys
}

/// The type that a Workgroup variable holds. `None` for any other instruction.
fn workgroup_variable_type(module: &Module, global: Instruction) -> Option<Id> {
    let ty = match global.op()? {
        Op::Variable => module.pointee(global.id(1))?,
        Op::UntypedVariableKHR => global.id(4),
        _ => return None,
    };
    (global.word(3) == StorageClass::Workgroup as u32).then_some(ty)
}

fn round_up(bytes: u32, align: u32) -> u32 {
    bytes.checked_next_multiple_of(align.max(1)).unwrap_or(u32::MAX)
}

impl SharedMemory {
    /// Finds and measures the Workgroup variables. `max_invocations` is the user's promise about
    /// workgroups whose size can be specialised.
    pub fn new(
        module: &Module,
        shapes: &[EntryShape],
        max_invocations: Option<u32>,
        granule: u32,
    ) -> Self {
        let extents = extent_constants(module, shapes);
        let max_extent = max_invocations.unwrap_or(DEFAULT_MAX_EXTENT);
        let extent_bound =
            |id| extents.contains(&ConstantKey::new(module, id)).then_some(max_extent);
        let default_length = |id| module.default_value(id);
        let largest_length = |id| {
            let mut steps_left = MAX_LENGTH_OPERATIONS;
            module.upper_bound(id, &extent_bound, &mut steps_left)
        };

        // A type is defined after the types that it contains, so one pass lays them all out.
        let mut default_layouts: HashMap<Id, Layout> = HashMap::new();
        let mut largest_layouts: HashMap<Id, Layout> = HashMap::new();
        let mut variables = BTreeMap::new();
        for global in module.globals() {
            if let Some(ty) = workgroup_variable_type(module, global) {
                let variable = Variable {
                    default_layout: default_layouts.get(&ty).copied().unwrap_or_default(),
                    largest_layout: largest_layouts.get(&ty).copied().unwrap_or_default(),
                    is_block: module.decoration(ty, Decoration::Block).is_some(),
                };
                variables.insert(global.id(2), variable);
            }
            if let Some(layout) = module.layout(global, &default_layouts, &default_length) {
                default_layouts.insert(global.id(1), layout);
            }
            if let Some(layout) = module.layout(global, &largest_layouts, &largest_length) {
                largest_layouts.insert(global.id(1), layout);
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

    /// The variables whose types are decorated `Block`.
    pub fn blocks(&self) -> impl Iterator<Item = Id> {
        self.variables.iter().filter(|(_, variable)| variable.is_block).map(|(id, _)| *id)
    }

    /// The shared memory of an entry point that uses the global variables `ids`.
    pub fn use_of(&self, ids: impl IntoIterator<Item = Id>) -> SharedUse {
        let ids: Vec<Id> = ids.into_iter().collect();
        let used: Vec<&Variable> = ids.iter().filter_map(|id| self.variables.get(id)).collect();
        let default_bytes = self.total_bytes(&used, |variable| variable.default_layout);
        let largest_bytes = self.total_bytes(&used, |variable| variable.largest_layout);
        let is_bounded = used.iter().all(|variable| !variable.largest_layout.is_unknown);
        SharedUse {
            bytes: default_bytes,
            most_bytes: is_bounded.then_some(largest_bytes.max(default_bytes)),
            has_lent: self.lent.is_some_and(|lent| ids.contains(&lent)),
            has_plain: used.iter().any(|variable| !variable.is_block),
            has_open_block: used
                .iter()
                .any(|variable| variable.is_block && variable.default_layout.is_specialisable),
        }
    }

    /// Plain variables are placed one after another. Blocks all start at offset 0.
    fn total_bytes(&self, variables: &[&Variable], layout_of: fn(&Variable) -> Layout) -> u32 {
        let mut end = 0;
        for variable in variables {
            let layout = layout_of(variable);
            let bytes = round_up(layout.bytes, self.granule);
            // Where sizes are rounded to a granule, no further padding is counted.
            let align = if self.granule > 1 { 1 } else { layout.align };
            end = if variable.is_block {
                bytes.max(end)
            } else {
                round_up(end, align).saturating_add(bytes)
            };
        }
        round_up(end, WORD_BYTES)
    }
}

impl Module<'_> {
    /// A type's explicit layout if it has one. Otherwise it is the layout that the type would have
    /// in a storage buffer, which Vulkan gives as the upper bound. `known` has the earlier types.
    fn layout(
        &self,
        ty: Instruction,
        known: &HashMap<Id, Layout>,
        lengths: Lengths,
    ) -> Option<Layout> {
        let element_layout = || known.get(&ty.id(2)).copied();
        let scalar = |bytes| Layout { bytes, align: bytes, ..Layout::default() };
        let repeat = |element: Layout, stride: Option<u32>, count: u32| {
            let stride = stride.unwrap_or(round_up(element.bytes, element.align));
            Layout { bytes: stride.saturating_mul(count), ..element }
        };
        Some(match ty.op()? {
            // Vulkan counts a Boolean as a 32-bit integer.
            Op::TypeBool => scalar(4),
            Op::TypeInt | Op::TypeFloat => scalar(ty.word(2) / 8),
            Op::TypePointer | Op::TypeUntypedPointerKHR => scalar(8),
            Op::TypeVector => {
                let component = element_layout()?;
                let count = ty.word(3);
                // A vector of three is aligned like a vector of four.
                let align = component.align.saturating_mul(if count == 3 { 4 } else { count });
                Layout { align, strides: count, ..repeat(component, None, count) }
            }
            Op::TypeMatrix => {
                let column = element_layout()?;
                let count = ty.word(3);
                Layout { strides: column.strides.max(count), ..repeat(column, None, count) }
            }
            Op::TypeArray => {
                let decoration = self.decoration(ty.id(1), Decoration::ArrayStride);
                let stride = decoration.map(|decoration| decoration.word(3));
                let count = lengths(ty.id(3));
                let array = repeat(element_layout()?, stride, count.unwrap_or(1));
                let is_specialisable = array.is_specialisable || self.constant(ty.id(3)).is_none();
                Layout {
                    strides: 0,
                    is_specialisable,
                    is_unknown: array.is_unknown || count.is_none(),
                    ..array
                }
            }
            Op::TypeStruct => self.struct_layout(ty, known),
            _ => return None,
        })
    }

    fn struct_layout(&self, ty: Instruction, known: &HashMap<Id, Layout>) -> Layout {
        // The operand of each member decoration, by the member's index and the decoration.
        let mut operands = HashMap::new();
        for decoration in self.decorations(ty.id(1)) {
            if decoration.is(Op::MemberDecorate) {
                operands.insert((decoration.word(2), decoration.word(3)), decoration.word(4));
            }
        }

        let mut whole = Layout::default();
        for (index, member_type) in (0..).zip(ty.from(2)) {
            let member = known.get(&Id(*member_type)).copied().unwrap_or_default();
            let declared = |decoration| operands.get(&(index, decoration as u32)).copied();
            let next_offset = round_up(whole.bytes, member.align);
            let offset = declared(Decoration::Offset).unwrap_or(next_offset);
            let matrix_stride = declared(Decoration::MatrixStride).unwrap_or(0);
            let member_bytes = member.bytes.max(matrix_stride.saturating_mul(member.strides));
            whole.bytes = whole.bytes.max(offset.saturating_add(member_bytes));
            whole.align = whole.align.max(member.align);
            whole.is_unknown |= member.is_unknown;
            whole.is_specialisable |= member.is_specialisable;
        }
        whole
    }
}
