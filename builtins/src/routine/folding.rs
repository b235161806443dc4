//! Reductions and scans, with their items, heads, totals and rows.

use super::items::{self, Arrangement};
use crate::{
    build::{Body, Value},
    catalogue::{Operand, Operation},
    monoid::{Encoding, Folder, Monoid},
    plan::{FoldPlan, Resources, Routine},
    request::Operands,
};

#[derive(Debug)]
pub struct Folding {
    pub encoding: Encoding,
    /// Without any heads.
    pub monoid: Monoid,
    pub operands: Operands,
    /// With more than one item, each invocation first folds its own. For a scan, `plan` is then an
    /// exclusive scan of those folds.
    pub items: usize,
    pub operation: Operation,
    pub plan: FoldPlan,
}

impl Folding {
    /// Each item's result or the one reduction, and then any total.
    fn fold(&self, b: &Body, folder: &Folder, items: &[Vec<Value>]) -> Vec<Value> {
        let mut sums: Vec<Vec<Value>> = Vec::new();
        for item in items {
            sums.push(sums.last().map_or(item.clone(), |sum| folder.combine(b, sum, item)));
        }
        let mut before = self.plan.emit(b, folder, &sums[self.items - 1]);
        if self.items == 1 || self.operation == Operation::Reduce {
            return before;
        }
        let total = before.split_off(folder.identity.len());
        let is_exclusive = self.operation == Operation::ExclusiveScan;
        let through = sums[..self.items - usize::from(is_exclusive)]
            .iter()
            .map(|sum| folder.combine(b, &before, sum));
        is_exclusive
            .then(|| before.clone())
            .into_iter()
            .chain(through)
            .chain([total])
            .flatten()
            .collect()
    }

    fn fold_segments(
        &self,
        b: &Body,
        folder: &Folder,
        items: &[Vec<Value>],
        heads: &[Value],
    ) -> Vec<Value> {
        let flagged =
            |(item, head): (&Vec<Value>, &Value)| [&[b.select(*head, 1, 0)], &item[..]].concat();
        let scanned = self.fold(
            b,
            &folder.segmented(),
            &items.iter().zip(heads).map(flagged).collect::<Vec<_>>(),
        );
        let result = |(own, head): (&[Value], &Value)| match self.operation {
            Operation::ExclusiveScan => b.choose(*head, &folder.identity, &own[1..]),
            _ => own[1..].to_vec(),
        };
        scanned.chunks(1 + folder.identity.len()).zip(heads).flat_map(result).collect()
    }
}

impl Routine for Folding {
    fn resources(&self) -> Resources {
        self.plan.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let get = |operand| self.operands.get(inputs, operand);
        let at_least_one = |operand| self.operands.word(inputs, operand).map(|word| b.max(word, 1));
        let (length, stride) = (at_least_one(Operand::LENGTH), at_least_one(Operand::STRIDE));
        let mut folder = Folder { length, stride, ..Folder::new(self.monoid.clone()) };
        // Each item of a fold of several with the user's operator has the same identity.
        folder.identity.extend(get(Operand::IDENTITY).repeat(self.monoid.0.len()));
        let data = [get(Operand::X), get(Operand::INDEX)].concat();
        let valid = items::validity(
            b,
            Arrangement::Blocked,
            self.items,
            self.operands.word(inputs, Operand::VALID),
        );
        let lift = |(item, is_valid)| folder.only_if(b, is_valid, &self.encoding.lift(b, item));
        let items: Vec<Vec<Value>> =
            data.chunks(data.len() / self.items).zip(valid).map(lift).collect();
        let results = match get(Operand::HEADS) {
            [] => self.fold(b, &folder, &items),
            heads => self.fold_segments(b, &folder, &items, heads),
        };
        self.encoding.lower(b, &results)
    }
}
