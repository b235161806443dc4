//! The variables that bodies share: built-ins, each invocation's state, and scratch.

use super::{
    host::HostValue,
    module::{Module, encode},
};
use crate::{
    build::{Array, Extent, PlacedArray, Variable},
    call::Id,
    catalogue::{Scalar, Type},
    domain::Domain,
    lent::Lent,
    target::Shape,
};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Global {
    /// A built-in that the host has not declared. Fragment entry points need a `flat` one.
    Input {
        builtin: BuiltIn,
        flat: bool,
    },
    /// The entry point's copy of a built-in, for bodies that several entry points share.
    Mirror(BuiltIn),
    State(Variable),
}

#[derive(Default)]
pub struct Globals(HashMap<Global, HostValue>);

impl Globals {
    pub fn get(&mut self, module: &mut Module, global: Global) -> HostValue {
        *self.0.entry(global).or_insert_with(|| declare(module, global))
    }
}

fn declare(module: &mut Module, global: Global) -> HostValue {
    // A Kernel's ids have the type `size_t`.
    let is_wide = module.host.is_kernel && module.host.has_64_bit_addresses;
    let ty = match global {
        Global::State(variable) => variable.ty(),
        Global::Input { builtin, .. } | Global::Mirror(builtin) => match builtin {
            BuiltIn::LocalInvocationId | BuiltIn::WorkgroupSize => {
                Type::vector(if is_wide { Scalar::I64 } else { Scalar::I32 }, 3)
            }
            _ => Type::WORD,
        },
    };
    let type_id = module.ty(ty);
    let Global::Input { builtin, flat } = global else {
        let starts_at_zero = matches!(global, Global::State(Variable::Shape | Variable::Turn(_)));
        let start = starts_at_zero.then(|| module.intern(Op::ConstantNull, Some(type_id), &[]));
        return HostValue {
            id: module.variable(StorageClass::Private, type_id, start),
            type_id,
            ty,
        };
    };
    let id = module.variable(StorageClass::Input, type_id, None);
    module.decorate(id, Decoration::BuiltIn, &[builtin as u32]);
    if flat {
        module.decorate(id, Decoration::Flat, &[]);
    }
    if module.host.is_kernel {
        module.decorate(id, Decoration::Constant, &[]);
    }
    HostValue { id, type_id, ty }
}

/// What a set of functions needs from the entry points that reach it.
#[derive(Debug, Default)]
pub struct Usage {
    /// Built-in variables that the functions read.
    pub inputs: BTreeSet<Id>,
    pub globals: BTreeSet<Id>,
    /// Built-ins that the entry point must copy to Private variables.
    pub mirrors: BTreeSet<BuiltIn>,
    pub reads_shape: bool,
    pub reads_width: bool,
    pub lent: Option<Lent>,
    pub arrays: BTreeMap<Array, ArrayHome>,
}

/// Where an array of scratch is declared.
#[derive(Clone, Copy, Debug)]
pub struct ArrayHome {
    pub variable: Id,
    /// If the variable is a block, the array's number among its members.
    pub member: Option<u32>,
}

impl Usage {
    /// Declares a domain's scratch.
    pub fn with_scratch(module: &mut Module, domain: &Domain) -> Self {
        let block_offset = domain.room.block_offset;
        let layout = domain.scratch.layout(block_offset.unwrap_or(0)).arrays;
        let types: Vec<Id> =
            layout.iter().map(|placed| array_type(module, domain, placed)).collect();
        let arrays = if block_offset.is_some() && !layout.is_empty() {
            declare_block(module, &layout, &types)
        } else {
            declare_variables(module, &layout, &types)
        };
        Self { arrays, lent: domain.room.lent.clone(), ..Self::default() }
    }
}

fn array_type(module: &mut Module, domain: &Domain, placed: &PlacedArray) -> Id {
    let extent = domain.scratch.extent(placed.array);
    // A member of a block needs a fixed offset, so the arrays before it cannot vary in length.
    let can_follow_size = extent.least < extent.most && domain.room.block_offset.is_none();
    let room = &domain.room;
    let extents = match domain.config.shape {
        Shape::Fixed(extents) if extent.per_item > 0 => Some(extents.map(|n| Id(module.word(n)))),
        _ => room.extents,
    };
    let item_count = room.item_count.filter(|_| extent.per_item > 0);
    let can_follow_items = extent.per_item == 0 || item_count.is_some();
    match extents {
        Some(extents) if can_follow_size && can_follow_items => {
            open_array(module, placed.array.cell, extent, extents, item_count)
        }
        _ => module.array(placed.array.cell, placed.len),
    }
}

fn declare_variables(
    module: &mut Module,
    layout: &[PlacedArray],
    types: &[Id],
) -> BTreeMap<Array, ArrayHome> {
    let mut homes = BTreeMap::new();
    for (placed, ty) in layout.iter().zip(types) {
        let variable = module.variable(StorageClass::Workgroup, *ty, None);
        module.name(variable, &placed.array.region.name());
        homes.insert(placed.array, ArrayHome { variable, member: None });
    }
    homes
}

/// Declares the arrays as members of one block. Every block starts at address 0, so these members
/// have offsets that lie past the end of the host's own blocks.
fn declare_block(
    module: &mut Module,
    layout: &[PlacedArray],
    types: &[Id],
) -> BTreeMap<Array, ArrayHome> {
    let member_types: Vec<u32> = types.iter().map(|id| id.0).collect();
    let block_type = module.declare(Op::TypeStruct, None, &member_types);
    let variable = module.variable(StorageClass::Workgroup, block_type, None);
    let mut homes = BTreeMap::new();
    for (member, (placed, array_type)) in (0..).zip(layout.iter().zip(types)) {
        module.decorate(*array_type, Decoration::ArrayStride, &[placed.array.cell.bits() / 8]);
        let offset = [block_type.0, member, Decoration::Offset as u32, placed.byte_offset];
        encode(&mut module.out.annotations, Op::MemberDecorate, &offset);
        homes.insert(placed.array, ArrayHome { variable, member: Some(member) });
    }
    module.decorate(block_type, Decoration::Block, &[]);
    module.decorate(variable, Decoration::Aliased, &[]);
    module.name(variable, "scratch");
    homes
}

/// The type of an array whose length the driver computes from the workgroup's extents, and from the
/// number of items if that is given.
fn open_array(
    module: &mut Module,
    cell: Scalar,
    extent: Extent,
    extents: [Id; 3],
    item_count: Option<Id>,
) -> Id {
    let least = module.word(extent.least);
    let most = module.word(extent.most);
    let mut len = module.word(extent.per_invocation);
    let per_item = item_count.map(|count| [count.0, module.word(extent.per_item)]);
    let word_type = module.ty(Type::WORD);
    let bool_type = module.ty(Type::BOOL);
    let cell_type = module.ty(cell);
    let mut apply = |ty, op: Op, operands: &[u32]| {
        module.intern(Op::SpecConstantOp, Some(ty), &[&[op as u32], operands].concat()).0
    };
    if let Some(factors) = per_item {
        let for_items = apply(word_type, Op::IMul, &factors);
        let is_more = apply(bool_type, Op::UGreaterThan, &[for_items, len]);
        len = apply(word_type, Op::Select, &[is_more, for_items, len]);
    }
    for extent in extents {
        len = apply(word_type, Op::IMul, &[len, extent.0]);
    }
    for (comparison, bound) in [(Op::UGreaterThan, most), (Op::ULessThan, least)] {
        let is_beyond = apply(bool_type, comparison, &[len, bound]);
        len = apply(word_type, Op::Select, &[is_beyond, bound, len]);
    }
    module.declare(Op::TypeArray, None, &[cell_type.0, len])
}
