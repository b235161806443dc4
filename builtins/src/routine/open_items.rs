//! Folds of items whose number is a specialisation constant. They are loops, which the driver unrolls.

use super::folding::Folding;
use crate::{
    build::{
        Body, Value,
        code::{Expression, Statement},
    },
    catalogue::{Operand, Operation, Type},
    monoid::Folder,
    plan::{Resources, Routine},
};

/// The items of a reduction of each that share their barriers.
pub const BATCH: u32 = 4;

/// `batch` is planned for `BATCH` items.
#[derive(Debug)]
pub struct OpenItems {
    pub batch: Folding,
    pub ty: Type,
    pub is_each: bool,
}

impl OpenItems {
    fn get(&self, b: &Body, at: Value) -> Vec<Value> {
        let item = b.evaluate(self.ty, Expression::Item(at));
        if self.ty.components == 1 { vec![item] } else { b.components(item) }
    }

    fn set(&self, b: &Body, at: Value, parts: &[Value]) {
        b.push(Statement::SetItem(at, if let [only] = parts { *only } else { b.vector(parts) }));
    }

    /// A short last batch repeats its last item.
    fn reduce_each(&self, b: &Body, count: Value) {
        b.fold_range((count, BATCH), &[], |first, _| {
            let places: Vec<Value> =
                (0..BATCH).map(|step| b.min(b.add(first, step), b.sub(count, 1))).collect();
            let results = self
                .batch
                .emit(b, &places.iter().flat_map(|at| self.get(b, *at)).collect::<Vec<_>>());
            places
                .iter()
                .zip(results.chunks(self.ty.components.into()))
                .for_each(|(at, own)| self.set(b, *at, own));
            Vec::new()
        });
    }
}

impl Routine for OpenItems {
    fn resources(&self) -> Resources {
        self.batch.resources()
    }

    /// An open array counts as one item among the inputs and the outputs, and that is not read.
    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (count, unread) =
            (b.evaluate(Type::WORD, Expression::ItemCount), &inputs[..self.ty.components.into()]);
        if self.is_each {
            self.reduce_each(b, count);
            return unread.to_vec();
        }
        let (Folding { encoding, operation, plan, operands, .. }, folder) =
            (&self.batch, Folder::new(self.batch.monoid.clone()));
        let valid = operands.has(Operand::VALID).then(|| inputs[inputs.len() - 1]);
        let item = |at| {
            let is_valid = valid
                .map_or(true.into(), |valid| b.less(b.add(b.mul(b.index(), count), at), valid));
            folder.only_if(b, is_valid, &encoding.lift(b, &self.get(b, at)))
        };
        let own =
            b.fold_range((count, 1), &folder.identity, |at, sum| folder.combine(b, sum, &item(at)));
        let mut before = plan.emit(b, &folder, &own);
        if *operation == Operation::Reduce {
            return encoding.lower(b, &before);
        }
        let total = before.split_off(own.len());
        b.fold_range((count, 1), &before, |at, sum| {
            let next = folder.combine(b, sum, &item(at));
            self.set(
                b,
                at,
                &encoding
                    .lower(b, if *operation == Operation::ExclusiveScan { sum } else { &next }),
            );
            next
        });
        [unread, &encoding.lower(b, &total)].concat()
    }
}
