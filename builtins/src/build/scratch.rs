//! Shared memory and barriers.
//!
//! Scratch is divided into regions, each with one rule for when it may be written. Bodies that
//! keep a region's rule can follow each other in any order with no barrier between them.
//!
//! A region is an array of words that all types share, and one more array for each type that
//! `Target::keeps_whole`. An array grows to the largest use that a body makes of it.

use super::{Body, Id, Module, Usage, Value};
use crate::{Scalar, Scope, Type};
use rspirv::{
    dr::Operand,
    spirv::{Decoration, MemoryAccess, MemorySemantics, Op, StorageClass},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Region {
    /// Written before a call's first barrier, and read before its second.
    Inbox,
    /// Written after a call's first barrier, and read before the next call's first.
    Outbox,
    /// Three accumulators that calls take in turn.
    Counters,
    /// Two mailboxes that calls take in turn.
    Banks,
    /// One slot per invocation, which others touch only between a call's two barriers.
    Runs,
    /// One slot per invocation, under the rule in `workgroup::checked_scan`.
    Checked,
    /// One slot per subgroup, which no other subgroup touches.
    Relay,
    /// The workgroup's extents, measured once.
    Extents,
}

/// An array in a region. A value's words lie `len` apart, so that neighbouring invocations use
/// neighbouring banks, and a word belongs to the same slot whatever the type.
#[derive(Clone, Copy)]
pub struct Slots<'b, 'a> {
    b: &'b Body<'a>,
    region: Region,
    len: u32,
    first_plane: u32,
}

impl<'a> Body<'a> {
    pub fn slots(&self, region: Region, len: u32) -> Slots<'_, 'a> {
        Slots { b: self, region, len, first_plane: 0 }
    }

    pub fn barrier(&self, scope: Scope) {
        let mut semantics = match self.target.is_kernel() {
            true => MemorySemantics::SEQUENTIALLY_CONSISTENT,
            false => MemorySemantics::ACQUIRE_RELEASE,
        };
        // naga reads the scope from the storage class: Workgroup memory would widen the barrier.
        semantics |= match scope {
            Scope::Subgroup if self.target.through_naga() => MemorySemantics::SUBGROUP_MEMORY,
            _ => MemorySemantics::WORKGROUP_MEMORY,
        };
        if self.module().host.vulkan_memory_model {
            semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        }
        self.usage().barriers += u32::from(scope == Scope::Workgroup);
        let operands = [scope as u32, scope as u32, semantics.bits()];
        self.statement(Op::ControlBarrier, operands.map(|word| self.operand(word)).to_vec());
    }
}

impl Slots<'_, '_> {
    /// A second array of the same length, for use beside one word in each slot of this one.
    pub fn after_word(self) -> Self {
        Self { first_plane: self.first_plane + 1, ..self }
    }

    fn element(self, ty: Type) -> Scalar {
        if self.b.target.keeps_whole(ty.scalar) { ty.scalar } else { Scalar::I32 }
    }

    fn pointer(self, element: Scalar, slot: Value, plane: u32) -> Operand {
        let (b, plane) =
            (self.b, plane + if element == Scalar::I32 { self.first_plane } else { 0 });
        let (variable, member) = {
            let mut usage = b.usage();
            let member = usage.arrays.len() as u32;
            let block = usage.block;
            let new = || (block.map_or_else(|| b.fresh(), |_| Id(member)), 0);
            let (id, len) = usage.arrays.entry((self.region, element)).or_insert_with(new);
            *len = (plane + 1).saturating_mul(self.len).max(*len);
            block.map_or((*id, None), |block| (block, Some(id.0)))
        };
        let element = b.type_id(element.into());
        let pointer = b.module().pointer(StorageClass::Workgroup, element);
        let index = b.add(slot, plane.saturating_mul(self.len));
        let indices = member.map(Value::from).into_iter().chain([index]);
        let operands = [variable.into()].into_iter().chain(indices.map(|index| b.operand(index)));
        b.raw(Op::AccessChain, pointer, operands.collect()).into()
    }

    fn access(self, mut operands: Vec<Operand>) -> Vec<Operand> {
        let b = self.b;
        // Otherwise Intel's CPU compiler vectorises a loop of additions, which reorders them.
        if b.target.deterministic && b.target.is_kernel() {
            operands.push(MemoryAccess::VOLATILE.into());
        }
        // The barriers make it available and visible. Asking for that on each access as well gives
        // wrong results on lavapipe 22.3.
        if b.module().host.vulkan_memory_model {
            operands.push(MemoryAccess::NON_PRIVATE_POINTER.into());
        }
        operands
    }

    pub fn read(self, ty: Type, slot: impl Into<Value>) -> Value {
        let (slot, element) = (slot.into(), self.element(ty));
        let load = |plane| {
            let operands = self.access(vec![self.pointer(element, slot, plane)]);
            self.b.instruction(Op::Load, element.into(), operands)
        };
        match element {
            Scalar::I32 => self.b.join(ty, &(0..ty.words()).map(load).collect::<Vec<_>>()),
            _ => self.b.vector(&(0..ty.components.into()).map(load).collect::<Vec<_>>()),
        }
    }

    pub fn write(self, slot: impl Into<Value>, value: impl Into<Value>) {
        let (b, slot, value) = (self.b, slot.into(), value.into());
        let element = self.element(value.ty);
        let parts = if element == Scalar::I32 { b.split(value) } else { b.components(value) };
        for (plane, part) in (0..).zip(parts) {
            let operands = vec![self.pointer(element, slot, plane), b.operand(part)];
            b.statement(Op::Store, self.access(operands));
        }
    }

    /// Atomics are relaxed: barriers do the ordering.
    fn atomic_operands(self, slot: Value, word: Value) -> Vec<Operand> {
        let (scope, relaxed) = (self.b.operand(Scope::Workgroup as u32), self.b.operand(0));
        vec![self.pointer(Scalar::I32, slot, 0), scope, relaxed, self.b.operand(word)]
    }

    pub fn atomic(self, op: Op, slot: impl Into<Value>, word: impl Into<Value>) {
        self.b.instruction(op, Type::WORD, self.atomic_operands(slot.into(), word.into()));
    }

    /// A write that any number of invocations may make at once.
    pub fn write_together(self, slot: Value, word: u32) {
        self.b.statement(Op::AtomicStore, self.atomic_operands(slot, word.into()));
    }
}

struct Array {
    region: Region,
    element: Scalar,
    id: Id,
    len: u32,
    offset: u32,
}

impl Usage {
    pub fn uses(&self, region: Region) -> bool {
        self.arrays.keys().any(|(used, _)| *used == region)
    }

    /// The arrays and their end. The widest come first, so only the start can need padding.
    fn layout(&self, start: u32) -> (Vec<Array>, u32) {
        let mut arrays: Vec<_> = self.arrays.iter().collect();
        arrays.sort_by_key(|((_, element), _)| std::cmp::Reverse(element.bits()));
        let mut end = start;
        let place = |(&(region, element), &(id, len)): (&(Region, Scalar), &(Id, u32))| {
            let size = element.bits() / 8;
            let offset = end.checked_next_multiple_of(size).unwrap_or(u32::MAX);
            end = offset.saturating_add(len.saturating_mul(size));
            Array { region, element, id, len, offset }
        };
        (arrays.into_iter().map(place).collect(), end)
    }

    pub fn scratch_variables(&self) -> Vec<Id> {
        let variables = self.arrays.values().map(|(id, _)| self.block.unwrap_or(*id));
        variables.take(if self.block.is_some() { 1 } else { usize::MAX }).collect()
    }

    /// Declares the arrays, now that their sizes are final, and gives their bytes. Blocks all start
    /// at address 0, so where the host uses them, the arrays are members that begin at `start`.
    pub fn declare_scratch(&self, module: &mut Module, start: u32) -> u32 {
        let (mut arrays, end) = self.layout(start);
        arrays.sort_by_key(|array| array.id);
        let mut members = Vec::new();
        for &Array { region, element, id, len, .. } in &arrays {
            // Never interned: a buffer's array type has a stride, which plain shared memory may not.
            let operands = [module.ty(element.into()).0, module.constant(Type::WORD, len.into()).0];
            let array = module.declare(Op::TypeArray, None, &operands);
            if self.block.is_some() {
                module.decorate(array, Decoration::ArrayStride, Some((element.bits() / 8).into()));
                members.push(array.0);
            } else {
                module.variable(id, StorageClass::Workgroup, array, None);
                module.name(id, &format!("{region:?}").to_lowercase());
            }
        }
        if let Some(block) = self.block.filter(|_| !arrays.is_empty()) {
            let ty = module.declare(Op::TypeStruct, None, &members);
            for Array { id: member, offset, .. } in arrays {
                let place =
                    vec![ty.into(), member.0.into(), Decoration::Offset.into(), offset.into()];
                module.annotate(Op::MemberDecorate, place);
            }
            module.decorate(ty, Decoration::Block, None);
            module.decorate(block, Decoration::Aliased, None);
            module.variable(block, StorageClass::Workgroup, ty, None);
            module.name(block, "scratch");
        }
        end - start
    }
}
