//! Exchanges, compaction, run-length decoding and matches.

use super::{
    expected::Expected,
    group::{Member, Results, share},
};
use crate::case::number;
use spirv_group_builtins::{Collective, Operand};

/// The scalars of each of the workgroup's items of one operand. There are none if the call lacks it.
pub fn items(call: &Collective, members: &[Member], operand: Operand) -> Vec<Vec<u64>> {
    let Some(port) = call.inputs().into_iter().find(|own| own.operand.name == operand.name) else {
        return Vec::new();
    };
    let words =
        members.iter().flat_map(|own| own.operand(call, operand).chunks(port.ty.words() as usize));
    words
        .map(|item| {
            (0..port.ty.components.into())
                .map(|at| number::read(port.ty.scalar, item, at))
                .collect()
        })
        .collect()
}

/// Where the items are held that a striped list has first, second, and so on.
pub fn striped(call: &Collective, members: &[Member]) -> Vec<usize> {
    let items = call.items as usize;
    (0..items)
        .flat_map(|item| (0..members.len()).map(move |member| member * items + item))
        .collect()
}

/// Each output takes the items of the input of its name, from these places.
pub fn gathered(call: &Collective, members: &[Member], sources: &[usize]) -> Results {
    let moved = |operand: &Operand| {
        let all = items(call, members, *operand);
        sources.iter().flat_map(|from| all[*from].clone()).collect()
    };
    share(members.len(), &call.kind.row().outputs.iter().map(moved).collect::<Vec<_>>())
}

pub fn to_striped(call: &Collective, members: &[Member]) -> Results {
    let mut sources = vec![0; members.len() * call.items as usize];
    striped(call, members).into_iter().enumerate().for_each(|(from, to)| sources[to] = from);
    gathered(call, members, &sources)
}

pub fn compacted(call: &Collective, members: &[Member]) -> Results {
    let mut count = 0;
    let place = |keep: Vec<u64>| {
        count += keep[0];
        count - keep[0]
    };
    let places = items(call, members, Operand::X).into_iter().map(place).collect();
    share(members.len(), &[places, vec![count; members.len()]])
}

/// Past the end, the last run goes on.
pub fn decoded(call: &Collective, members: &[Member]) -> Results {
    let (values, lengths) =
        (items(call, members, Operand::X), items(call, members, Operand::RUN_LENGTHS).concat());
    let whole: Vec<(usize, u64)> = lengths
        .iter()
        .enumerate()
        .flat_map(|(run, len)| (0..*len).map(move |at| (run, at)))
        .collect();
    let (last, first) =
        (lengths.len() - 1, members[0].word(call, Operand::FIRST).unwrap_or(0) as usize);
    let find = |at: usize| {
        whole.get(at).copied().unwrap_or_else(|| (last, lengths[last] + (at - whole.len()) as u64))
    };
    let (runs, offsets): (Vec<usize>, _) = (first..=first + last).map(find).unzip();
    let values = runs.into_iter().flat_map(|run| values[run].clone()).collect();
    share(members.len(), &[values, offsets, vec![whole.len() as u64; members.len()]])
}

pub fn matches(call: &Collective, members: &[Member]) -> Results {
    let key = |own: &Member| {
        u128::from(own.scalar(call, 0)) % (1 << own.word(call, Operand::BITS).unwrap_or(64))
    };
    let lanes = |own: &Member| {
        let mask: u128 = members
            .iter()
            .filter(|other| key(other) == key(own))
            .map(|other| 1 << other.lane)
            .sum();
        (0..4).map(|word| Expected::Bits(((mask >> (32 * word)) as u32).into())).collect()
    };
    members.iter().map(lanes).collect()
}
