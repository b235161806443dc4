//! The expected results of reductions and scans.
//!
//! Every fold is handled in the same way. The group's items are divided into lists, such as one for each
//! row, and each list is folded by itself. Each item then receives the fold of some prefix of its list.

use super::{
    expected::Expected,
    group::{Member, Results},
    prefixes::{Rounding, complex_prefixes, prefixes},
};
use spirv_group_builtins::{Collective, Family, Operand, Operation, Operator};
use std::collections::BTreeMap;

/// One of an invocation's items.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub member: &'a Member<'a>,
    /// Which of the invocation's items this is.
    pub number: usize,
}

impl Item<'_> {
    /// The value of the operand `length` or `stride`. A value of 0 is treated as 1. If the call has no
    /// such operand, the result is so large that the whole group is one row.
    pub fn size(&self, call: &Collective, operand: Operand) -> usize {
        self.member.word(call, operand).map_or(usize::MAX, |size| size.max(1) as usize)
    }

    fn component(&self, call: &Collective, component: usize) -> u64 {
        self.member.scalar(call, self.number * usize::from(call.ty.components) + component)
    }
}

/// The map x -> scale * x + shift. The tests' custom operator composes these maps. Composition is not
/// commutative, so it shows any operands that are combined in the wrong order.
#[derive(Clone, Copy)]
struct Affine {
    scale: u32,
    shift: u32,
}

impl Affine {
    const IDENTITY: Self = Self { scale: 1, shift: 0 };

    fn followed_by(self, next: Self) -> Self {
        Self {
            scale: self.scale.wrapping_mul(next.scale),
            shift: self.shift.wrapping_mul(next.scale).wrapping_add(next.shift),
        }
    }
}

/// The scales and the shifts of the compositions of the first 0, 1, ... n maps.
///
/// A reversed list runs from the last invocation to the first, so each new map is applied before those
/// that have already been composed.
fn composed_prefixes(columns: &[Vec<u64>], is_reversed: bool) -> Vec<Vec<Expected>> {
    let mut composed = Affine::IDENTITY;
    let mut prefixes = vec![composed];
    for (scale, shift) in columns[0].iter().zip(&columns[1]) {
        let map = Affine { scale: *scale as u32, shift: *shift as u32 };
        composed = if is_reversed { map.followed_by(composed) } else { composed.followed_by(map) };
        prefixes.push(composed);
    }
    let scales = prefixes.iter().map(|prefix| Expected::Bits(prefix.scale.into())).collect();
    let shifts = prefixes.iter().map(|prefix| Expected::Bits(prefix.shift.into())).collect();
    vec![scales, shifts]
}

/// For each component of the call's type, the folds of the first 0, 1, ... n items of a list.
fn prefixes_by_component(
    call: &Collective,
    rounding: Rounding,
    list: &[Item],
    is_reversed: bool,
) -> Vec<Vec<Expected>> {
    let columns: Vec<Vec<u64>> = (0..usize::from(call.ty.components))
        .map(|component| list.iter().map(|item| item.component(call, component)).collect())
        .collect();
    let scalar = call.ty.scalar;
    match call.kind.operator() {
        None => composed_prefixes(&columns, is_reversed),
        Some(Operator::CMul) => complex_prefixes(scalar, &columns),
        Some(operator) => {
            columns.iter().map(|values| prefixes(operator, scalar, rounding, values)).collect()
        }
    }
}

/// The results of a fold. `list_of` is called on each item in order, and items for which it returns the
/// same number are folded together.
pub fn expect(
    call: &Collective,
    rounding: Rounding,
    members: &[Member],
    mut list_of: impl FnMut(Item) -> usize,
) -> Results {
    let items_per_member = call.items as usize;
    let tile: Vec<Item> = members
        .iter()
        .flat_map(|member| (0..items_per_member).map(move |number| Item { member, number }))
        .collect();
    // Each list holds positions in the tile.
    let mut lists = BTreeMap::<usize, Vec<usize>>::new();
    for (position, item) in tile.iter().enumerate() {
        lists.entry(list_of(*item)).or_default().push(position);
    }

    let valid = members[0].word(call, Operand::VALID).map_or(usize::MAX, |valid| valid as usize);
    let is_reversed =
        matches!(call.kind.family(), Some(Family::Reverse | Family::ReverseWithTotal));
    let mut item_results = vec![Vec::new(); tile.len()];
    let mut total = Vec::new();
    for list in lists.values_mut() {
        if is_reversed {
            list.reverse();
        }
        let valid_items: Vec<Item> =
            list.iter().take(valid).map(|position| tile[*position]).collect();
        let prefixes = prefixes_by_component(call, rounding, &valid_items, is_reversed);
        let fold_of_first = |count: usize| -> Vec<Expected> {
            prefixes.iter().map(|component| component[count.min(valid)]).collect()
        };
        for (earlier_items, position) in list.iter().enumerate() {
            item_results[*position] = fold_of_first(match call.operation {
                Operation::Reduce => list.len(),
                Operation::InclusiveScan => earlier_items + 1,
                Operation::ExclusiveScan => earlier_items,
            });
        }
        // Only a call that has a single list also returns a total.
        if call.kind.row().outputs.contains(&Operand::TOTAL) {
            total = fold_of_first(list.len());
        }
    }

    // A scan returns a result for each item, but a reduction of all the items returns only one.
    let results_per_member = call.outputs()[0].count as usize;
    item_results
        .chunks(items_per_member)
        .map(|results| [results[..results_per_member].concat(), total.clone()].concat())
        .collect()
}
