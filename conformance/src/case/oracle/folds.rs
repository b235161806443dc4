//! Reductions and scans.

use super::{
    expected::Expected,
    group::{Member, Results},
    prefixes::{Rounding, complex_prefixes, prefixes},
};
use spirv_group_builtins::{Collective, Kind, LaneOp, Operation, Operator};
use std::collections::BTreeMap;

/// How many of a list's values go into the result at a place.
fn taken(operation: Operation, place: usize, len: usize) -> usize {
    match operation {
        Operation::Reduce => len,
        Operation::InclusiveScan => place + 1,
        Operation::ExclusiveScan => place,
    }
}

pub fn with_operator(
    call: &Collective,
    operator: Operator,
    rounding: Rounding,
    members: &[Member],
) -> Results {
    let mut groups = BTreeMap::<usize, Vec<usize>>::new();
    for (at, member) in members.iter().enumerate() {
        let length = || member.words(call)[0].max(1) as usize;
        let key = match call.kind {
            Kind::Row(_) | Kind::Polyfill(LaneOp::Clustered(_)) => member.lane as usize / length(),
            Kind::Column(_) => member.lane as usize % length(),
            _ => 0,
        };
        groups.entry(key).or_default().push(at);
    }
    // A scan's items are one list. Any other call's items are like components.
    let is_scan = matches!(call.kind, Kind::Scan(_));
    let (items, parts) = (call.items as usize, usize::from(call.ty.components));
    let (items, parts) = if is_scan { (items, parts) } else { (1, items * parts) };
    let mut results = vec![Vec::new(); members.len()];
    for group in groups.values() {
        let column = |part| {
            group
                .iter()
                .flat_map(|at| {
                    (0..items).map(move |item| members[*at].scalar(call, item * parts + part))
                })
                .collect()
        };
        let columns: Vec<Vec<u64>> = (0..parts).map(column).collect();
        let folds = match operator {
            Operator::CMul => complex_prefixes(call.ty.scalar, &columns),
            _ => columns
                .iter()
                .map(|values| prefixes(operator, call.ty.scalar, rounding, values))
                .collect(),
        };
        let len = group.len() * items;
        for (rank, at) in group.iter().enumerate() {
            let counts = (0..items)
                .map(|item| taken(call.operation, rank * items + item, len))
                .chain(is_scan.then_some(len));
            results[*at] =
                counts.flat_map(|count| folds.iter().map(move |all| all[count])).collect();
        }
    }
    results
}

/// The cases' own operator composes the maps x -> ax + b, which does not commute.
pub fn custom(call: &Collective, members: &[Member]) -> Results {
    let mut folds = vec![[1u32, 0]];
    for member in members {
        let ([a, b], own) = (folds[folds.len() - 1], member.input);
        folds.push([a.wrapping_mul(own[0]), b.wrapping_mul(own[0]).wrapping_add(own[1])]);
    }
    let result = |rank| {
        let total = (call.kind == Kind::CustomWithTotal).then_some(members.len());
        let counts = [taken(call.operation, rank, members.len())].into_iter().chain(total);
        counts.flat_map(|count| folds[count]).map(|word| Expected::Bits(word.into())).collect()
    };
    (0..members.len()).map(result).collect()
}
