//! Shared memory and barriers.
//!
//! Scratch is words, so all types share it. It is divided into regions, each with one rule for
//! when it may be written. Bodies that keep a region's rule can follow each other in any order
//! with no barrier between them. A region grows to the largest use that a body makes of it.

use super::{Body, Id, Module, Usage, Value};
use crate::{Scope, Type};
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
    /// One slot per invocation, under the rule in `workgroup::shared_memory`.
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
    /// A second array of the same length, past this one's values of type `ty`.
    pub fn after(self, ty: Type) -> Self {
        Self { first_plane: self.first_plane + ty.words(), ..self }
    }

    fn pointer(self, slot: Value, plane: u32) -> Operand {
        let (b, plane) = (self.b, self.first_plane + plane);
        let (variable, member) = {
            let mut usage = b.usage();
            let member = usage.regions.len() as u32;
            let block = usage.block;
            let new = || (block.map_or_else(|| b.fresh(), |_| Id(member)), 0);
            let (id, words) = usage.regions.entry(self.region).or_insert_with(new);
            *words = (plane + 1).saturating_mul(self.len).max(*words);
            block.map_or((*id, None), |block| (block, Some(id.0)))
        };
        let word = b.type_id(Type::WORD);
        let pointer = b.module().pointer(StorageClass::Workgroup, word);
        let index = b.add(slot, plane.saturating_mul(self.len));
        let indices = member.map(Value::from).into_iter().chain([index]);
        let operands = [variable.into()].into_iter().chain(indices.map(|index| b.operand(index)));
        b.raw(Op::AccessChain, pointer, operands.collect()).into()
    }

    fn access(self, mut operands: Vec<Operand>, publication: MemoryAccess) -> Vec<Operand> {
        let b = self.b;
        // Otherwise Intel's CPU compiler vectorises a loop of additions, which reorders them.
        if b.target.deterministic && b.target.is_kernel() {
            operands.push(MemoryAccess::VOLATILE.into());
        }
        if !b.module().host.vulkan_memory_model {
            return operands;
        }
        operands.extend(match b.target.through_naga() {
            true => vec![MemoryAccess::NON_PRIVATE_POINTER.into()],
            false => vec![
                (MemoryAccess::NON_PRIVATE_POINTER | publication).into(),
                b.operand(Scope::Workgroup as u32),
            ],
        });
        operands
    }

    pub fn read(self, ty: Type, slot: impl Into<Value>) -> Value {
        let slot = slot.into();
        let word = |plane| {
            let pointer = vec![self.pointer(slot, plane)];
            let operands = self.access(pointer, MemoryAccess::MAKE_POINTER_VISIBLE);
            self.b.instruction(Op::Load, Type::WORD, operands)
        };
        self.b.join(ty, &(0..ty.words()).map(word).collect::<Vec<_>>())
    }

    pub fn write(self, slot: impl Into<Value>, value: impl Into<Value>) {
        let slot = slot.into();
        for (plane, word) in (0..).zip(self.b.split(value.into())) {
            let operands = vec![self.pointer(slot, plane), self.b.operand(word)];
            self.b
                .statement(Op::Store, self.access(operands, MemoryAccess::MAKE_POINTER_AVAILABLE));
        }
    }

    /// Atomics are relaxed: barriers do the ordering.
    fn atomic_operands(self, slot: Value, word: Value) -> Vec<Operand> {
        let (scope, relaxed) = (self.b.operand(Scope::Workgroup as u32), self.b.operand(0));
        vec![self.pointer(slot, 0), scope, relaxed, self.b.operand(word)]
    }

    pub fn atomic(self, op: Op, slot: impl Into<Value>, word: impl Into<Value>) {
        self.b.instruction(op, Type::WORD, self.atomic_operands(slot.into(), word.into()));
    }

    /// A write that any number of invocations may make at once.
    pub fn write_together(self, slot: Value, word: u32) {
        self.b.statement(Op::AtomicStore, self.atomic_operands(slot, word.into()));
    }
}

impl Usage {
    pub fn scratch_bytes(&self) -> u32 {
        self.regions.values().fold(0, |sum, (_, words)| words.saturating_mul(4).saturating_add(sum))
    }

    pub fn scratch_variables(&self) -> Vec<Id> {
        let variables = self.regions.values().map(|(id, _)| self.block.unwrap_or(*id));
        variables.take(if self.block.is_some() { 1 } else { usize::MAX }).collect()
    }

    /// Declares the regions, now that their sizes are final. Blocks all start at address 0, so
    /// where the host uses them, the regions are members that start at `offset`.
    pub fn declare_scratch(&self, module: &mut Module, mut offset: u32) {
        let word = module.ty(Type::WORD);
        let mut regions: Vec<_> = self.regions.iter().collect();
        regions.sort_by_key(|(_, (id, _))| *id);
        // Never interned: a buffer's array type has a stride, which plain shared memory may not.
        let array = |module: &mut Module, words: u32| {
            let len = module.constant(Type::WORD, words.into());
            module.declare(Op::TypeArray, None, &[word.0, len.0])
        };
        let Some(block) = self.block.filter(|_| !regions.is_empty()) else {
            for (region, &(id, words)) in regions {
                let array = array(module, words);
                module.variable(id, StorageClass::Workgroup, array, None);
                module.name(id, &format!("{region:?}").to_lowercase());
            }
            return;
        };
        let members: Vec<u32> = regions.iter().map(|(_, (_, n))| array(module, *n).0).collect();
        let ty = module.declare(Op::TypeStruct, None, &members);
        for (array, (_, (member, words))) in members.into_iter().zip(regions) {
            module.decorate(Id(array), Decoration::ArrayStride, Some(4u32.into()));
            let place = vec![ty.into(), member.0.into(), Decoration::Offset.into(), offset.into()];
            module.annotate(Op::MemberDecorate, place);
            offset = offset.saturating_add(words.saturating_mul(4));
        }
        module.decorate(ty, Decoration::Block, None);
        module.decorate(block, Decoration::Aliased, None);
        module.variable(block, StorageClass::Workgroup, ty, None);
        module.name(block, "scratch");
    }
}
