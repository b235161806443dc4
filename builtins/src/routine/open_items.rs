//! Folds of items whose number is a specialisation constant.
//!
//! The items stay in an array, and the body loops over them. The driver knows the number when it
//! compiles the pipeline, and so can unroll those loops.

use super::folding::Folding;
use crate::{
    build::{
        Body, Value,
        code::{Expression, ItemArray, Statement},
    },
    catalogue::{Operand, Operation, Type},
    monoid::Folder,
    plan::{Resources, Routine},
};

/// A reduction of each item takes this many at a time, so that they share their barriers.
pub const BATCH: u32 = 4;

#[derive(Debug)]
pub struct OpenItems {
    /// The same collective, planned for `BATCH` items.
    pub batch: Folding,
    /// The type of one item.
    pub ty: Type,
    /// Each item is reduced by itself, instead of all being folded together.
    pub reduces_each: bool,
}

impl OpenItems {
    fn get(&self, b: &Body, index: Value) -> Vec<Value> {
        let item = b.evaluate(self.ty, Expression::Item(ItemArray::Input(0), index));
        if self.ty.components == 1 { vec![item] } else { b.components(item) }
    }

    fn set(&self, b: &Body, index: Value, scalars: &[Value]) {
        let item = if let [scalar] = scalars { *scalar } else { b.vector(scalars) };
        b.push(Statement::SetItem(ItemArray::Input(0), index, item));
    }

    /// `others` are the call's inputs that come after its items.
    fn reduce_each(&self, b: &Body, count: Value, others: &[Value]) {
        b.fold_range(count, BATCH, &[], |first, _| {
            // A short last batch repeats its last item.
            let index_of = |step| b.min(b.add(first, step), b.sub(count, 1));
            let indices: Vec<Value> = (0..BATCH).map(index_of).collect();
            let items: Vec<Value> = indices.iter().flat_map(|index| self.get(b, *index)).collect();
            let results = self.batch.emit(b, &[&items, others].concat());
            for (index, result) in indices.iter().zip(results.chunks(self.ty.components.into())) {
                self.set(b, *index, result);
            }
            Vec::new()
        });
    }

    /// Folds all the items together. A scan's results replace the items, and it returns any total.
    fn fold_all(
        &self,
        b: &Body,
        count: Value,
        valid_items: Option<Value>,
        is_live: Value,
    ) -> Vec<Value> {
        let Folding { encoding, operation, plan, monoid, .. } = &self.batch;
        let folder = Folder::new(monoid.clone());
        let element = |index| {
            let is_valid = valid_items.map_or(true.into(), |valid_items| {
                b.less(b.add(b.mul(b.index(), count), index), valid_items)
            });
            folder.or_identity(
                b,
                b.both(is_live, is_valid),
                &encoding.encode(b, &self.get(b, index)),
            )
        };
        let local = b.fold_range(count, 1, &folder.identity, |index, sum| {
            folder.combine(b, sum, &element(index))
        });
        let folded = plan.emit(b, &folder, &local);
        if *operation == Operation::Reduce {
            return encoding.decode(b, &folded);
        }

        let (earlier_invocations, total) = folded.split_at(local.len());
        b.fold_range(count, 1, earlier_invocations, |index, exclusive| {
            let inclusive = folder.combine(b, exclusive, &element(index));
            let result =
                if *operation == Operation::ExclusiveScan { exclusive } else { &inclusive };
            self.set(b, index, &encoding.decode(b, result));
            inclusive
        });
        encoding.decode(b, total)
    }
}

impl Routine for OpenItems {
    fn resources(&self) -> Resources {
        self.batch.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let count = b.evaluate(Type::WORD, Expression::ItemCount);
        // Among the inputs and the outputs, the array is represented by one item that nobody reads.
        let (placeholder, others) = inputs.split_at(self.ty.components.into());
        if self.reduces_each {
            self.reduce_each(b, count, others);
            return placeholder.to_vec();
        }
        // The batch knows where each operand is among inputs that have `BATCH` items.
        let batch_inputs = [&placeholder.repeat(BATCH as usize), others].concat();
        let valid_items = self.batch.operands.word(&batch_inputs, Operand::VALID);
        let is_live = self.batch.operands.is_live(&batch_inputs);
        let total = self.fold_all(b, count, valid_items, is_live);
        if self.batch.operation == Operation::Reduce {
            total
        } else {
            [placeholder, &total].concat()
        }
    }
}
