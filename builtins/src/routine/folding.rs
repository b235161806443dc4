//! Reductions and scans as whole calls, with their items, head flags, totals and rows.
//!
//! An invocation with several items first folds them in its own registers. The group then folds
//! just one element from each invocation, and a scan adds that result back to each item.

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
    /// The monoid of one item, without any head flag.
    pub monoid: Monoid,
    pub operands: Operands,
    pub items: usize,
    pub operation: Operation,
    /// The fold across the group. For a scan of several items it is always exclusive.
    pub plan: FoldPlan,
}

impl Folding {
    /// Returns a reduction's result, or a scan's result for each item, followed by any total.
    fn fold(&self, b: &Body, folder: &Folder, items: &[Vec<Value>]) -> Vec<Value> {
        // `local_prefixes[n]` is the fold of the items up to and including item `n`.
        let mut local_prefixes = vec![items[0].clone()];
        for (previous, item) in items[1..].iter().enumerate() {
            local_prefixes.push(folder.combine(b, &local_prefixes[previous], item));
        }
        let folded = self.plan.emit(b, folder, &local_prefixes[self.items - 1]);
        if self.items == 1 || self.operation == Operation::Reduce {
            return folded;
        }

        let (earlier_invocations, total) = folded.split_at(folder.identity.len());
        let mut results = Vec::new();
        if self.operation == Operation::ExclusiveScan {
            results.extend(earlier_invocations);
            local_prefixes.pop();
        }
        for prefix in &local_prefixes {
            results.extend(folder.combine(b, earlier_invocations, prefix));
        }
        results.extend(total);
        results
    }

    /// A scan that starts again at each item whose head flag is true.
    fn fold_segments(
        &self,
        b: &Body,
        folder: &Folder,
        items: &[Vec<Value>],
        heads: &[Value],
    ) -> Vec<Value> {
        let add_flag =
            |(item, head): (&Vec<Value>, &Value)| [&[b.select(*head, 1, 0)], &item[..]].concat();
        let flagged: Vec<Vec<Value>> = items.iter().zip(heads).map(add_flag).collect();
        let scanned = self.fold(b, &folder.segmented(), &flagged);
        let remove_flag = |(result, head): (&[Value], &Value)| match self.operation {
            // At a head, an exclusive scan holds the fold of the previous segment.
            Operation::ExclusiveScan => b.select_each(*head, &folder.identity, &result[1..]),
            _ => result[1..].to_vec(),
        };
        scanned.chunks(1 + folder.identity.len()).zip(heads).flat_map(remove_flag).collect()
    }

    fn folder(&self, b: &Body, inputs: &[Value]) -> Folder {
        let at_least_one = |operand| self.operands.word(inputs, operand).map(|word| b.max(word, 1));
        let mut folder = Folder {
            length: at_least_one(Operand::LENGTH),
            stride: at_least_one(Operand::STRIDE),
            ..Folder::new(self.monoid.clone())
        };
        // The identity of the user's operator is an operand. In a reduction of each of several
        // items, every item is a factor with that same identity.
        let user_identity = self.operands.get(inputs, Operand::IDENTITY);
        folder.identity.extend(user_identity.repeat(self.monoid.factors.len()));
        folder
    }
}

impl Routine for Folding {
    fn resources(&self) -> Resources {
        self.plan.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let operand = |operand| self.operands.get(inputs, operand);
        let folder = self.folder(b, inputs);
        let data = [operand(Operand::X), operand(Operand::INDEX)].concat();
        let valid_items = self.operands.word(inputs, Operand::VALID);
        let validity = items::validity(b, Arrangement::Blocked, self.items, valid_items);
        let is_live = self.operands.is_live(inputs);
        let encode = |(item, is_valid)| {
            folder.or_identity(b, b.both(is_live, is_valid), &self.encoding.encode(b, item))
        };
        let items: Vec<Vec<Value>> =
            data.chunks(data.len() / self.items).zip(validity).map(encode).collect();
        let heads: Vec<Value> =
            operand(Operand::HEADS).iter().map(|head| b.select(is_live, *head, false)).collect();
        let results = if heads.is_empty() {
            self.fold(b, &folder, &items)
        } else {
            self.fold_segments(b, &folder, &items, &heads)
        };
        self.encoding.decode(b, &results)
    }
}
