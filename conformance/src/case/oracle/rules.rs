//! Chooses the function that computes each collective's expected results.

use super::{
    folds::{self, Item},
    group::{Member, Results},
    keyed::{self, KeyTile},
    lanes, moves, neighbours,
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
    let strided = |item: Item| {
        let list_in_row = column(item) % item.size(call, Operand::STRIDE);
        row(item) * members.len() + list_in_row
    };
    // In an `Each` form, the items that have the same number are folded like those of a single call.
    let fold_each_by = |list_of: &dyn Fn(Item) -> usize| {
        fold_by(&|item| list_of(item) * call.items as usize + item.number)
    };
    let rows = members.chunks(Item { member: &members[0], number: 0 }.size(call, Operand::LENGTH));
    let keys = || KeyTile::new(call, call.kind.keys().unwrap_or(Keys::PLAIN), members);
    Ok(match family {
        Family::Scan
        | Family::ScanItems
        | Family::ReduceItems
        | Family::Reverse
        | Family::ReverseWithTotal
        | Family::Custom
        | Family::CustomWithTotal => fold_by(&|_| 0),
        Family::Each => fold_by(&|item| item.number),
        Family::Row | Family::RowEach => fold_each_by(&row),
        Family::Column | Family::ColumnEach => fold_each_by(&column),
        Family::Strided | Family::StridedEach => fold_each_by(&strided),
        Family::Segmented => {
            let mut heads_so_far = 0;
            folds::expect(call, rounding, members, |item| {
                heads_so_far += item.member.operand(call, Operand::HEADS)[item.number] as usize;
                heads_so_far
            })
        }
        Family::Arg | Family::RowArg => {
            let operator = call.kind.operator().unwrap_or(Operator::UMin);
            rows.flat_map(|row| keyed::best(call, operator, row)).collect()
        }
        Family::RowTopK | Family::RowTopKStriped | Family::LaneTopK => {
            // The first row is as long as any.
            let stripe = rows.clone().next().map_or(0, <[_]>::len);
            rows.flat_map(|row| keyed::picks(call, row, stripe)).collect()
        }
        Family::Previous | Family::Next => neighbours::shifted(call, members),
        Family::SubtractLeft | Family::SubtractRight => {
            neighbours::differences(call, rounding, members)
        }
        Family::FlagHeads
        | Family::FlagHeadsAfter
        | Family::FlagTails
        | Family::FlagTailsBefore => neighbours::flags(call, members),
        Family::RunLengthWindow => moves::window(call, members),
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
