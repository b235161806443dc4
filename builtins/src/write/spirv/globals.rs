//! The variables that bodies share: built-ins, each invocation's state, and scratch.

use super::{
    host::HostValue,
    module::{Module, encode},
};
use crate::{
    build::{Array, Extent, Variable},
    call::Id,
    catalogue::{Scalar, Type},
    domain::Domain,
    lent::Lent,
};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Global {
    /// A built-in that the host lacks, for fragment entry points or for the others.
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
    /// Each array's variable, and its member of that if it is a block.
    pub arrays: BTreeMap<Array, (Id, Option<u32>)>,
}

impl Usage {
    /// Declares a domain's scratch. Blocks all start at address 0, so where the host uses them, the
    /// arrays are members that begin past the host's own.
    pub fn with_scratch(module: &mut Module, domain: &Domain) -> Self {
        let (layout, _) = domain.scratch.layout(domain.room.block_offset.unwrap_or(0));
        let declare = |(array, len, _): &(Array, u32, u32)| match (
            domain.room.extents,
            domain.scratch.extent(*array),
        ) {
            (Some(extents), extent)
                if extent.least < extent.most && domain.room.block_offset.is_none() =>
            {
                open_array(module, array.cell, extent, extents)
            }
            _ => module.array(array.cell, *len),
        };
        let (types, lent): (Vec<Id>, _) =
            (layout.iter().map(declare).collect(), domain.room.lent.clone());
        let mut arrays = BTreeMap::new();
        if domain.room.block_offset.is_none() || layout.is_empty() {
            for ((array, ..), ty) in layout.iter().zip(types) {
                let id = module.variable(StorageClass::Workgroup, ty, None);
                module.name(id, &array.region.name());
                arrays.insert(*array, (id, None));
            }
            return Self { arrays, lent, ..Self::default() };
        }
        let ty =
            module.declare(Op::TypeStruct, None, &types.iter().map(|id| id.0).collect::<Vec<_>>());
        let block = module.variable(StorageClass::Workgroup, ty, None);
        for (member, ((array, _, offset), own)) in (0..).zip(layout.into_iter().zip(types)) {
            module.decorate(own, Decoration::ArrayStride, &[array.cell.bits() / 8]);
            let place = [ty.0, member, Decoration::Offset as u32, offset];
            encode(&mut module.out.annotations, Op::MemberDecorate, &place);
            arrays.insert(array, (block, Some(member)));
        }
        module.decorate(ty, Decoration::Block, &[]);
        module.decorate(block, Decoration::Aliased, &[]);
        module.name(block, "scratch");
        Self { arrays, lent, ..Self::default() }
    }
}

/// An array whose length is an expression over the workgroup's extents.
fn open_array(module: &mut Module, cell: Scalar, extent: Extent, extents: [Id; 3]) -> Id {
    let [least, most, each] =
        [extent.least, extent.most, extent.per_invocation].map(|word| module.word(word));
    let (word, truth, cell) = (module.ty(Type::WORD), module.ty(Type::BOOL), module.ty(cell));
    let mut apply = |ty, op: Op, operands: &[u32]| {
        module.intern(Op::SpecConstantOp, Some(ty), &[&[op as u32], operands].concat()).0
    };
    let mut len =
        extents.into_iter().fold(each, |len, extent| apply(word, Op::IMul, &[len, extent.0]));
    for (beyond, bound) in [(Op::UGreaterThan, most), (Op::ULessThan, least)] {
        let is_beyond = apply(truth, beyond, &[len, bound]);
        len = apply(word, Op::Select, &[is_beyond, bound, len]);
    }
    module.declare(Op::TypeArray, None, &[cell.0, len])
}
