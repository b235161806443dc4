//! Reductions and scans.

use super::{
    expected::Expected,
    group::{Member, Results},
    prefixes::{Rounding, complex_prefixes, prefixes},
};
use spirv_group_builtins::{Collective, Family, Operand, Operation, Operator};
use std::collections::BTreeMap;

/// One invocation's item.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub member: &'a Member<'a>,
    pub number: usize,
}

impl Item<'_> {
    /// A row's length, or a stride. 0 counts as 1.
    pub fn size(&self, call: &Collective, operand: Operand) -> usize {
        self.member.word(call, operand).map_or(usize::MAX, |size| size.max(1) as usize)
    }
}

/// The cases' own operator composes the maps x -> ax + b, which does not commute.
/// A list that is backwards grows at its front.
fn composed_prefixes(columns: &[Vec<u64>], is_backwards: bool) -> Vec<Vec<Expected>> {
    let mut folds = vec![[1u32, 0]];
    for next in columns[0].iter().zip(&columns[1]).map(|(a, b)| [*a as u32, *b as u32]) {
        let sum = folds[folds.len() - 1];
        let ([a, b], [scale, shift]) = if is_backwards { (next, sum) } else { (sum, next) };
        folds.push([a.wrapping_mul(scale), b.wrapping_mul(scale).wrapping_add(shift)]);
    }
    (0..2)
        .map(|part| folds.iter().map(|fold| Expected::Bits(fold[part].into())).collect())
        .collect()
}

/// Folds each list of the items that `list_of` gives the same number, in order.
pub fn expect(
    call: &Collective,
    rounding: Rounding,
    members: &[Member],
    mut list_of: impl FnMut(Item) -> usize,
) -> Results {
    let (items, parts) = (call.items as usize, usize::from(call.ty.components));
    let item = |at: usize| Item { member: &members[at / items], number: at % items };
    let mut lists = BTreeMap::<usize, Vec<usize>>::new();
    (0..members.len() * items).for_each(|at| lists.entry(list_of(item(at))).or_default().push(at));
    let (mut results, mut total) = (vec![Vec::new(); members.len() * items], Vec::new());
    let valid = members[0].word(call, Operand::VALID).map_or(usize::MAX, |valid| valid as usize);
    let is_backwards = call.kind.family() == Some(Family::Reverse);
    for list in lists.values_mut() {
        is_backwards.then(|| list.reverse());
        let counted = &list[..list.len().min(valid)];
        let scalar = |at: usize, part| item(at).member.scalar(call, item(at).number * parts + part);
        let columns: Vec<Vec<u64>> =
            (0..parts).map(|part| counted.iter().map(|at| scalar(*at, part)).collect()).collect();
        let folds = match call.kind.operator() {
            None => composed_prefixes(&columns, is_backwards),
            Some(Operator::CMul) => complex_prefixes(call.ty.scalar, &columns),
            Some(operator) => columns
                .iter()
                .map(|values| prefixes(operator, call.ty.scalar, rounding, values))
                .collect(),
        };
        let of_first =
            |count: usize| folds.iter().map(|all| all[count.min(valid)]).collect::<Vec<_>>();
        for (place, at) in list.iter().enumerate() {
            results[*at] = of_first(match call.operation {
                Operation::Reduce => list.len(),
                Operation::InclusiveScan => place + 1,
                Operation::ExclusiveScan => place,
            });
        }
        total = of_first(list.len());
    }
    total.retain(|_| call.kind.row().outputs.contains(&Operand::TOTAL));
    let given = call.outputs()[0].count as usize;
    results.chunks(items).map(|own| [own[..given].concat(), total.clone()].concat()).collect()
}
