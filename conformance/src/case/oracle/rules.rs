//! Which rule gives each collective's results.

use super::{
    folds::{self, Item},
    group::{Member, Results},
    keyed, lanes, moves,
    prefixes::Rounding,
};
use spirv_group_builtins::{Collective, Family, Keys, Kind, LaneOp, Operand, Operator};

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
    let row = |item: Item| item.member.lane as usize / item.size(call, Operand::LENGTH);
    let Some(family) = call.kind.family() else {
        let is_fold =
            call.kind.operator().is_some() && call.kind != Kind::Polyfill(LaneOp::AllEqual);
        return if is_fold { Ok(fold(&row)) } else { lanes::expect(call, shape, members) };
    };
    let list = || keyed::List::new(call, call.kind.keys().unwrap_or(Keys::PLAIN), members);
    Ok(match family {
        Family::Scan
        | Family::ScanItems
        | Family::ReduceItems
        | Family::Reverse
        | Family::Custom
        | Family::CustomWithTotal => fold(&|_| 0),
        Family::Each => fold(&|item| item.number),
        Family::Row => fold(&row),
        Family::Column => {
            fold(&|item| item.member.lane as usize % item.size(call, Operand::LENGTH))
        }
        Family::Strided => fold(&|item| {
            let place = item.member.lane as usize % item.size(call, Operand::LENGTH);
            row(item) * members.len() + place % item.size(call, Operand::STRIDE)
        }),
        Family::Segmented => {
            let mut heads = 0;
            folds::expect(call, rounding, members, |item| {
                heads += item.member.operand(call, Operand::HEADS)[item.number] as usize;
                heads
            })
        }
        Family::Arg => keyed::best(call, call.kind.operator().unwrap_or(Operator::UMin), members),
        Family::Rank => list().ranks(),
        Family::RankStriped => list().striped_ranks(),
        Family::Histogram | Family::WeightedHistogram | Family::WideHistogram => list().counts(),
        Family::Sort | Family::SortPairs | Family::SortBy | Family::SortPairsBy => list().sorted(),
        Family::TopK => list().best_first(),
        Family::Compact => moves::compacted(call, members),
        Family::BlockedToStriped => moves::to_striped(call, members),
        Family::StripedToBlocked => moves::gathered(call, members, &moves::striped(call, members)),
        Family::RunLengthDecode => moves::decoded(call, members),
        Family::Match | Family::MatchBits => moves::matches(call, members),
    })
}
