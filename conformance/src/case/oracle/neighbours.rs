//! The expected results of the calls that pair each item with its neighbour.

use super::{
    expected::Expected,
    group::{Member, Results},
    moves,
    prefixes::{Rounding, prefixes},
};
use crate::case::number::{to_float, wrap};
use spirv_group_builtins::{Class, Collective, Family, Operand, Operator, Scalar};

/// The neighbour of each item of the tile. At the tile's edge there may be none.
fn neighbours(call: &Collective, members: &[Member]) -> Vec<Option<Vec<u64>>> {
    use Family::{FlagHeads, FlagHeadsAfter, Previous, SubtractLeft};
    let tile = moves::items(call, members, Operand::X).into_iter().map(Some);
    if matches!(call.kind.family(), Some(Previous | SubtractLeft | FlagHeads | FlagHeadsAfter)) {
        // Every member gives a predecessor, and only the first member's counts.
        let predecessor = moves::items(call, members, Operand::PREDECESSOR).first().cloned();
        [predecessor].into_iter().chain(tile).collect()
    } else {
        tile.skip(1).chain([moves::items(call, members, Operand::SUCCESSOR).pop()]).collect()
    }
}

/// Gives each item what `pair` computes from it and its neighbour.
fn paired(
    call: &Collective,
    members: &[Member],
    pair: impl Fn(&[u64], Option<&[u64]>) -> Vec<Expected>,
) -> Results {
    let tile = moves::items(call, members, Operand::X);
    let pairs = tile.iter().zip(neighbours(call, members));
    let results: Vec<Vec<Expected>> =
        pairs.map(|(item, neighbour)| pair(item, neighbour.as_deref())).collect();
    results.chunks(call.items as usize).map(<[_]>::concat).collect()
}

pub fn shifted(call: &Collective, members: &[Member]) -> Results {
    paired(call, members, |_, neighbour| {
        neighbour.unwrap_or_default().iter().copied().map(Expected::Bits).collect()
    })
}

fn difference(scalar: Scalar, rounding: Rounding, left: u64, right: u64) -> Expected {
    if scalar.class() != Class::Float {
        return Expected::Bits(wrap(scalar, i128::from(left) - i128::from(right)));
    }
    let negated = right ^ scalar.sign_bit();
    prefixes(Operator::FAdd, scalar, rounding, &[left, negated])[2]
}

pub fn differences(call: &Collective, rounding: Rounding, members: &[Member]) -> Results {
    paired(call, members, |item, neighbour| {
        let subtract = |neighbour: &u64| difference(call.ty.scalar, rounding, item[0], *neighbour);
        neighbour.unwrap_or_default().iter().map(subtract).collect()
    })
}

pub fn flags(call: &Collective, members: &[Member]) -> Results {
    let scalar = call.ty.scalar;
    let differ = |left: u64, right: u64| match scalar.class() {
        Class::Float => to_float(scalar, left) != to_float(scalar, right),
        _ => left != right,
    };
    paired(call, members, |item, neighbour| {
        let is_flagged = neighbour.is_none_or(|neighbour| differ(item[0], neighbour[0]));
        vec![Expected::Bits(is_flagged.into())]
    })
}
