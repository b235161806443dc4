//! Which rule gives each collective's results.

use super::{
    folds::{self, Item},
    group::{Member, Results},
    keyed, lanes,
    prefixes::Rounding,
};
use spirv_group_builtins::{Collective, Family, Keys, Kind, LaneOp, Operator};

/// Whether `--deterministic` fixes the order in which it combines.
pub fn has_documented_order(call: &Collective) -> bool {
    call.kind
        .family()
        .is_none_or(|family| family == Family::Each || family == Family::Scan && call.items == 1)
}

pub fn expect(
    call: &Collective,
    rounding: Rounding,
    shape: [u32; 3],
    members: &[Member],
) -> Result<Results, String> {
    let fold = |list_of: &dyn Fn(Item) -> usize| folds::expect(call, rounding, members, list_of);
    let row = |item: Item| item.member.lane as usize / item.length(call);
    let Some(family) = call.kind.family() else {
        let is_fold =
            call.kind.operator().is_some() && call.kind != Kind::Polyfill(LaneOp::AllEqual);
        return if is_fold { Ok(fold(&row)) } else { lanes::expect(call, shape, members) };
    };
    let list = || keyed::List::new(call, call.kind.keys().unwrap_or(Keys::PLAIN), members);
    Ok(match family {
        Family::Scan | Family::Custom | Family::CustomWithTotal => fold(&|_| 0),
        Family::Each => fold(&|item| item.number),
        Family::Row => fold(&row),
        Family::Column => fold(&|item| item.member.lane as usize % item.length(call)),
        Family::Arg => keyed::best(call, call.kind.operator().unwrap_or(Operator::UMin), members),
        Family::Rank => list().ranks(),
        Family::Histogram => list().counts(),
        Family::Sort | Family::SortPairs => list().sorted(),
    })
}
