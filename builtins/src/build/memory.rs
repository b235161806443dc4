//! Reading and writing scratch, and barriers.

use super::{
    body::Body,
    code::{Address, Expression, Statement, Variable},
    scratch::{Array, Cell, Region, Slots},
    value::Value,
};
use crate::{
    catalogue::{Scalar, Scope},
    target::Workaround,
};
use rspirv::spirv::Op;
use std::collections::BTreeMap;

impl Body<'_> {
    pub fn barrier(&self) {
        self.push(Statement::Barrier(Scope::Workgroup));
    }

    pub fn subgroup_barrier(&self) {
        self.push(Statement::Barrier(Scope::Subgroup));
    }

    fn start(&self, slots: &Slots, slot: impl Into<Value>) -> Value {
        self.add(self.mul(slot, slots.stride), slots.base)
    }

    fn address(&self, cell: Cell, slot: Value, start: Value) -> Address {
        let cell = self.scratch.locate(cell);
        let record = matches!(cell.array.region, Region::Records(_)).then_some((slot, cell.offset));
        Address { array: cell.array, index: self.add(start, cell.offset), record }
    }

    fn gather_cells(&self, slots: &Slots, mut read: impl FnMut(Cell) -> Value) -> Vec<Vec<Value>> {
        slots
            .parts
            .iter()
            .map(|(_, cells)| cells.iter().copied().map(&mut read).collect())
            .collect()
    }

    fn join_cells(&self, slots: &Slots, cells: Vec<Vec<Value>>) -> Vec<Value> {
        let join = |((part, _), cells): (&(Scalar, _), Vec<Value>)| match cells[0].ty.scalar {
            Scalar::I32 => self.join(*part, &cells),
            _ => cells[0],
        };
        slots.parts.iter().zip(cells).map(join).collect()
    }

    /// The value may be kept past any barrier, as the caller keeps a result past later calls.
    pub fn read(&self, slots: &Slots, slot: impl Into<Value>) -> Vec<Value> {
        match self.config.needs(Workaround::VolatileReads) {
            true => self.read_by(Expression::VolatileRead, slots, slot.into()),
            false => self.read_for_now(slots, slot),
        }
    }

    /// For a value that is used up before its slot is written again. It is never volatile, which
    /// on Intel's runtime makes a raking subgroup ten times slower.
    pub fn read_for_now(&self, slots: &Slots, slot: impl Into<Value>) -> Vec<Value> {
        self.read_by(Expression::Read, slots, slot.into())
    }

    fn read_by(&self, how: fn(Address) -> Expression, slots: &Slots, slot: Value) -> Vec<Value> {
        let start = self.start(slots, slot);
        let read =
            |cell: Cell| self.evaluate(cell.array.cell, how(self.address(cell, slot, start)));
        self.join_cells(slots, self.gather_cells(slots, read))
    }

    pub fn write(&self, slots: &Slots, slot: impl Into<Value>, element: &[Value]) {
        self.write_by(Statement::Write, slots, slot.into(), element);
    }

    /// For a slot of words that many invocations may write at once.
    pub fn write_racing(&self, slots: &Slots, slot: Value, element: &[Value]) {
        self.write_by(
            |address, word| Statement::Atomic(Op::AtomicStore, address, word),
            slots,
            slot,
            element,
        );
    }

    fn write_by(
        &self,
        how: fn(Address, Value) -> Statement,
        slots: &Slots,
        slot: Value,
        element: &[Value],
    ) {
        let start = self.start(slots, slot);
        for ((_, cells), part) in slots.parts.iter().zip(element) {
            let values =
                if cells[0].array.cell == Scalar::I32 { self.split(*part) } else { vec![*part] };
            for (cell, value) in cells.iter().zip(values) {
                self.push(how(self.address(*cell, slot, start), value));
            }
        }
    }

    /// An atomic on a slot of one word. With `AtomicStore`, many invocations may write at once.
    pub fn atomic(&self, slots: &Slots, op: Op, slot: impl Into<Value>, word: impl Into<Value>) {
        let slot = slot.into();
        let address = self.address(slots.parts[0].1[0], slot, self.start(slots, slot));
        self.push(Statement::Atomic(op, address, word.into()));
    }

    /// Slots of `Region::DoubleBuffer`, in this call's buffer.
    pub fn take_buffer(&self, slots: &Slots) -> Slots {
        // Counting in fours shows the driver that wide accesses are aligned.
        let unit = if self.scratch.buffer_len().is_multiple_of(4) { 4 } else { 1 };
        let turn = self.load(Variable::Turn(Region::DoubleBuffer));
        self.store(
            Variable::Turn(Region::DoubleBuffer),
            self.xor(turn, self.scratch.buffer_len() / unit),
        );
        Slots { base: self.mul(turn, unit), ..slots.clone() }
    }

    /// The element of the one invocation that `speaks`, in a way that WGSL counts as uniform.
    /// `slots` is one slot in `Region::Uniform`.
    pub fn announce(&self, slots: &Slots, speaks: Value, element: &[Value]) -> Vec<Value> {
        self.when(speaks, || self.write(slots, 0, element));
        let mut reads = BTreeMap::<Array, Vec<(Value, u32)>>::new();
        let cells = self.gather_cells(slots, |cell| {
            let (value, cell) = (self.fresh(cell.array.cell), self.scratch.locate(cell));
            reads.entry(cell.array).or_default().push((value, cell.offset));
            value
        });
        reads
            .into_iter()
            .for_each(|(array, cells)| self.push(Statement::ReadUniform(array, cells)));
        self.join_cells(slots, cells)
    }
}
