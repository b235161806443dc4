//! Chooses the function that computes each collective's expected results.

use super::{
    folds::{self, Item},
    group::{Member, Results},
    keyed::{self, KeyTile},
    lanes, moves,
    prefixes::Rounding,
};
use spirv_group_builtins::{Collective, Family, Keys, Kind, LaneOp, Operand, Operator};

/// Whether `--deterministic` fixes the order in which this call combines its values.
pub fn has_documented_order(call: &Collective) -> bool {
    match call.kind.family() {
        None | Some(Family::Each) => true,
        Some(Family::Scan) => call.items == 1,
        Some(_) => false,
    }
}

/// The results that one group must receive from a call.
pub fn expect(
    call: &Collective,
    rounding: Rounding,
    shape: [u32; 3],
    members: &[Member],
) -> Result<Results, String> {
    // A fold is described by a function that gives the same number to items that are folded together.
    let fold_by = |list_of: &dyn Fn(Item) -> usize| folds::expect(call, rounding, members, list_of);
    let row = |item: Item| item.member.lane as usize / item.size(call, Operand::LENGTH);
    let column = |item: Item| item.member.lane as usize % item.size(call, Operand::LENGTH);
    let Some(family) = call.kind.family() else {
        // This is an instruction. A clustered fold's rows are its clusters, and any other has one row.
        let is_fold =
            call.kind.operator().is_some() && call.kind != Kind::Polyfill(LaneOp::AllEqual);
        return if is_fold { Ok(fold_by(&row)) } else { lanes::expect(call, shape, members) };
    };
    let keys = || KeyTile::new(call, call.kind.keys().unwrap_or(Keys::PLAIN), members);
    Ok(match family {
        Family::Scan
        | Family::ScanItems
        | Family::ReduceItems
        | Family::Reverse
        | Family::Custom
        | Family::CustomWithTotal => fold_by(&|_| 0),
        Family::Each => fold_by(&|item| item.number),
        Family::Row => fold_by(&row),
        Family::Column => fold_by(&column),
        Family::Strided => fold_by(&|item| {
            let list_in_row = column(item) % item.size(call, Operand::STRIDE);
            row(item) * members.len() + list_in_row
        }),
        Family::Segmented => {
            let mut heads_so_far = 0;
            folds::expect(call, rounding, members, |item| {
                heads_so_far += item.member.operand(call, Operand::HEADS)[item.number] as usize;
                heads_so_far
            })
        }
        Family::Arg => keyed::best(call, call.kind.operator().unwrap_or(Operator::UMin), members),
        Family::Rank => keys().ranks(),
        Family::RankStriped => keys().striped_ranks(),
        Family::DigitRank => keys().digit_ranks(),
        Family::DigitRankStriped => keys().striped_digit_ranks(),
        Family::Histogram | Family::WeightedHistogram | Family::WideHistogram => keys().histogram(),
        Family::Sort | Family::SortPairs | Family::SortBy | Family::SortPairsBy => keys().sorted(),
        Family::TopK => keys().top_k(),
        Family::Compact => moves::compacted(call, members),
        Family::BlockedToStriped => moves::to_striped(call, members),
        Family::StripedToBlocked => moves::to_blocked(call, members),
        Family::RunLengthDecode => moves::decoded(call, members),
        Family::Match | Family::MatchBits => moves::matches(call, members),
    })
}
