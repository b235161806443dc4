//! Reads and writes of scratch, and barriers.

use super::{
    body::Body,
    code::{Address, Expression, Statement},
    region::{Array, Region},
    scratch::WIDE_ACCESS_WORDS,
    slots::{Cell, Slots},
    state::Variable,
    value::Value,
};
use crate::{
    catalogue::{Scalar, Scope},
    target::Workaround,
};
use rspirv::spirv::Op;
use std::collections::BTreeMap;

/// One slot of some `Slots`.
#[derive(Clone, Copy)]
struct SlotPosition {
    number: Value,
    /// What the slot adds to the index of each of its cells.
    offset: Value,
}

impl Body<'_> {
    /// A workgroup barrier, which also orders shared memory.
    pub fn barrier(&self) {
        self.push(Statement::Barrier(Scope::Workgroup));
    }

    pub fn subgroup_barrier(&self) {
        self.push(Statement::Barrier(Scope::Subgroup));
    }

    fn position(&self, slots: &Slots, number: Value) -> SlotPosition {
        SlotPosition { number, offset: self.add(self.mul(number, slots.stride), slots.base) }
    }

    fn address(&self, cell: Cell, slot: SlotPosition) -> Address {
        let cell = self.scratch.locate(cell);
        let is_record = matches!(cell.array.region, Region::Records(_));
        Address {
            array: cell.array,
            index: self.add(slot.offset, cell.offset),
            record: is_record.then_some((slot.number, cell.offset)),
        }
    }

    /// Calls `read` on every cell of an element, and returns the values grouped by scalar.
    fn read_cells(&self, slots: &Slots, mut read: impl FnMut(Cell) -> Value) -> Vec<Vec<Value>> {
        slots.parts.iter().map(|part| part.cells.iter().copied().map(&mut read).collect()).collect()
    }

    /// Rebuilds an element from the values that `read_cells` returned.
    fn join_cells(&self, slots: &Slots, cells: Vec<Vec<Value>>) -> Vec<Value> {
        let mut element = Vec::new();
        for (part, cells) in slots.parts.iter().zip(cells) {
            let is_stored_as_words = cells[0].ty.scalar == Scalar::I32;
            element.push(if is_stored_as_words {
                self.join_words(part.scalar, &cells)
            } else {
                cells[0]
            });
        }
        element
    }

    /// Reads a slot. The value may be kept past later barriers, as the user keeps a call's result
    /// past later calls.
    pub fn read(&self, slots: &Slots, slot: impl Into<Value>) -> Vec<Value> {
        if self.config.needs(Workaround::VolatileReads) {
            self.read_with(Expression::VolatileRead, slots, slot.into())
        } else {
            self.read_transient(slots, slot)
        }
    }

    /// Reads a value that is used up before its slot is written again. Such a read never has to
    /// be volatile, which on a CPU can make a raking subgroup ten times slower.
    pub fn read_transient(&self, slots: &Slots, slot: impl Into<Value>) -> Vec<Value> {
        self.read_with(Expression::Read, slots, slot.into())
    }

    /// Reads a slot of one word.
    pub fn read_word(&self, slots: &Slots, slot: impl Into<Value>) -> Value {
        self.read(slots, slot)[0]
    }

    fn read_with(&self, read: fn(Address) -> Expression, slots: &Slots, slot: Value) -> Vec<Value> {
        let position = self.position(slots, slot);
        let cells = self.read_cells(slots, |cell| {
            self.evaluate(cell.array.cell, read(self.address(cell, position)))
        });
        self.join_cells(slots, cells)
    }

    pub fn write(&self, slots: &Slots, slot: impl Into<Value>, element: &[Value]) {
        self.write_with(Statement::Write, slots, slot.into(), element);
    }

    /// Writes a slot of words that many invocations may be writing at once. Atomic stores keep
    /// that from being a data race.
    pub fn write_racing(&self, slots: &Slots, slot: Value, element: &[Value]) {
        let atomic_store = |address, word| Statement::Atomic(Op::AtomicStore, address, word);
        self.write_with(atomic_store, slots, slot, element);
    }

    fn write_with(
        &self,
        write: fn(Address, Value) -> Statement,
        slots: &Slots,
        slot: Value,
        element: &[Value],
    ) {
        let position = self.position(slots, slot);
        for (part, &scalar) in slots.parts.iter().zip(element) {
            let is_stored_as_words = part.cells[0].array.cell == Scalar::I32;
            let values = if is_stored_as_words { self.split_words(scalar) } else { vec![scalar] };
            for (cell, value) in part.cells.iter().zip(values) {
                self.push(write(self.address(*cell, position), value));
            }
        }
    }

    /// Applies an atomic operation to a slot of one word.
    pub fn atomic(&self, slots: &Slots, op: Op, slot: impl Into<Value>, word: impl Into<Value>) {
        let position = self.position(slots, slot.into());
        let address = self.address(slots.parts[0].cells[0], position);
        self.push(Statement::Atomic(op, address, word.into()));
    }

    /// Places slots of `Region::DoubleBuffer` in this call's buffer, and gives the next call the
    /// other buffer.
    pub fn take_buffer(&self, slots: &Slots) -> Slots {
        let buffer_len = self.scratch.buffer_len();
        // The turn counts in groups of words, so that the driver sees that wide accesses are aligned.
        let unit = if buffer_len.is_multiple_of(WIDE_ACCESS_WORDS) { WIDE_ACCESS_WORDS } else { 1 };
        let variable = Variable::Turn(Region::DoubleBuffer);
        let turn = self.load(variable);
        self.store(variable, self.xor(turn, buffer_len / unit));
        Slots { base: self.mul(turn, unit), ..slots.clone() }
    }

    /// Runs a fold in the first buffer, whoever's turn it is, and leaves the turn as it was. The
    /// caller must have a barrier before it and another after it. Its addresses are then constants.
    pub fn in_first_buffer<T>(&self, fold: impl FnOnce() -> T) -> T {
        if self.scratch.buffer_len() == 0 {
            return fold();
        }
        let variable = Variable::Turn(Region::DoubleBuffer);
        let turn = self.load(variable);
        self.store(variable, 0.into());
        let result = fold();
        self.store(variable, turn);
        result
    }

    /// Gives every invocation the element of the one where `is_source` is true, in a way that
    /// WGSL's analysis accepts as uniform. `slot` is one slot in `Region::Uniform`. This takes two
    /// barriers.
    pub fn uniform_broadcast(
        &self,
        slot: &Slots,
        is_source: Value,
        element: &[Value],
    ) -> Vec<Value> {
        self.when(is_source, || self.write(slot, 0, element));
        let mut reads = BTreeMap::<Array, Vec<(Value, u32)>>::new();
        let cells = self.read_cells(slot, |cell| {
            let value = self.fresh(cell.array.cell);
            let located = self.scratch.locate(cell);
            reads.entry(located.array).or_default().push((value, located.offset));
            value
        });
        for (array, cells) in reads {
            self.push(Statement::ReadUniform(array, cells));
        }
        self.join_cells(slot, cells)
    }

    /// Passes a value that is already the same everywhere through `uniform_broadcast`.
    pub fn prove_uniform(&self, slot: &Slots, element: &[Value]) -> Vec<Value> {
        self.uniform_broadcast(slot, self.equal(self.index(), 0), element)
    }
}
