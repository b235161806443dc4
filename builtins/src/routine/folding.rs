//! Reductions and scans, with their items, totals and rows.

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
    pub monoid: Monoid,
    pub operands: Operands,
    /// With more than one item, each invocation first folds its own, and `plan` is an exclusive
    /// scan of those folds. This is the operation that the call asked for.
    pub items: Option<(usize, Operation)>,
    pub plan: FoldPlan,
}

impl Routine for Folding {
    fn resources(&self) -> Resources {
        self.plan.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (mut folder, get) =
            (Folder::new(self.monoid.clone()), |operand| self.operands.get(inputs, operand));
        folder.identity.extend(get(Operand::IDENTITY));
        folder.length = self.operands.word(inputs, Operand::LENGTH).map(|length| b.max(length, 1));
        let data = &[get(Operand::X), get(Operand::INDEX)].concat();
        let Some((items, operation)) = self.items else {
            return self
                .encoding
                .lower(b, &self.plan.emit(b, &folder, &self.encoding.lift(b, data)));
        };
        let mut sums: Vec<Vec<Value>> = Vec::new();
        for item in data.chunks(data.len() / items).map(|item| self.encoding.lift(b, item)) {
            sums.push(sums.last().map_or(item.clone(), |sum| folder.combine(b, sum, &item)));
        }
        let mut before = self.plan.emit(b, &folder, &sums[items - 1]);
        let total = before.split_off(folder.identity.len());
        let is_exclusive = operation == Operation::ExclusiveScan;
        let through = sums[..items - usize::from(is_exclusive)]
            .iter()
            .map(|sum| folder.combine(b, &before, sum));
        let results =
            is_exclusive.then(|| before.clone()).into_iter().chain(through).chain([total]);
        self.encoding.lower(b, &results.flatten().collect::<Vec<_>>())
    }
}
