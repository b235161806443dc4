//! The expected results of exchanges, compaction, run-length decoding and matches.
//!
//! An item's position counts through the first invocation's items, then through the second's, and so on.

use super::{
    expected::Expected,
    group::{Member, Results, ballot_words, distribute},
};
use crate::case::number;
use spirv_group_builtins::{Collective, Operand};

/// One operand's items from the whole workgroup, by position. Each item is a list of its components.
/// There are no items if the call does not have that operand.
pub fn items(call: &Collective, members: &[Member], operand: Operand) -> Vec<Vec<u64>> {
    let Some(port) = call.inputs().into_iter().find(|port| port.operand.name == operand.name)
    else {
        return Vec::new();
    };
    let read_item = |words: &[u32]| -> Vec<u64> {
        (0..usize::from(port.ty.components))
            .map(|component| number::read(port.ty.scalar, words, component))
            .collect()
    };
    members
        .iter()
        .flat_map(|member| member.operand(call, operand).chunks(port.ty.words() as usize))
        .map(read_item)
        .collect()
}

/// The positions of a striped list's entries, in the list's order: every invocation's first item, then
/// every invocation's second item, and so on.
pub fn striped_positions(call: &Collective, members: &[Member]) -> Vec<usize> {
    let items = call.items as usize;
    (0..items)
        .flat_map(|item| (0..members.len()).map(move |member| member * items + item))
        .collect()
}

/// The results of a call that only rearranges items. Position i of each output receives the item at
/// position `sources[i]` of the input that has the same name.
pub fn gathered(call: &Collective, members: &[Member], sources: &[usize]) -> Results {
    let mut outputs: Vec<Vec<u64>> = Vec::new();
    for operand in call.kind.row().outputs {
        let input = items(call, members, *operand);
        outputs.push(sources.iter().flat_map(|source| input[*source].clone()).collect());
    }
    distribute(members.len(), &outputs)
}

pub fn to_blocked(call: &Collective, members: &[Member]) -> Results {
    gathered(call, members, &striped_positions(call, members))
}

pub fn to_striped(call: &Collective, members: &[Member]) -> Results {
    let mut sources = vec![0; members.len() * call.items as usize];
    for (source, destination) in striped_positions(call, members).into_iter().enumerate() {
        sources[destination] = source;
    }
    gathered(call, members, &sources)
}

/// Each item receives the number of kept items before it, and each member the number kept in all.
pub fn compacted(call: &Collective, members: &[Member]) -> Results {
    let mut kept = 0;
    let mut kept_before = Vec::new();
    for keep in items(call, members, Operand::X).concat() {
        kept_before.push(kept);
        kept += keep;
    }
    distribute(members.len(), &[kept_before, vec![kept; members.len()]])
}

/// One entry of a run-length decoded list.
#[derive(Clone, Copy)]
struct DecodedEntry {
    run: usize,
    offset_in_run: u64,
}

/// The results of run-length decoding. Past the end of the decoded list, the last run is extended.
pub fn decoded(call: &Collective, members: &[Member]) -> Results {
    let run_values = items(call, members, Operand::X);
    let run_lengths = items(call, members, Operand::RUN_LENGTHS).concat();
    let mut entries = Vec::new();
    for (run, length) in run_lengths.iter().enumerate() {
        entries.extend((0..*length).map(|offset_in_run| DecodedEntry { run, offset_in_run }));
    }

    let first = members[0].word(call, Operand::FIRST).unwrap_or(0) as usize;
    let last_run = run_lengths.len() - 1;
    let mut values = Vec::new();
    let mut offsets = Vec::new();
    for position in first..first + run_lengths.len() {
        let entry = entries.get(position).copied().unwrap_or_else(|| {
            let past_end = (position - entries.len()) as u64;
            DecodedEntry { run: last_run, offset_in_run: run_lengths[last_run] + past_end }
        });
        values.extend_from_slice(&run_values[entry.run]);
        offsets.push(entry.offset_in_run);
    }
    let totals = vec![entries.len() as u64; members.len()];
    distribute(members.len(), &[values, offsets, totals])
}

/// The results of decoding one window. An entry belongs to the last run that starts at or before it.
pub fn window(call: &Collective, members: &[Member]) -> Results {
    let run_values = items(call, members, Operand::X);
    let starts = items(call, members, Operand::STARTS).concat();
    let first = u64::from(members[0].word(call, Operand::FIRST).unwrap_or(0));
    let mut values = Vec::new();
    let mut offsets = Vec::new();
    for position in (first..).take(starts.len()) {
        let run = starts.iter().rposition(|start| *start <= position).unwrap_or(0);
        values.extend_from_slice(&run_values[run]);
        offsets.push(position - starts[run]);
    }
    distribute(members.len(), &[values, offsets])
}

/// Each member receives a ballot of the lanes whose value matches its own in the compared bits.
pub fn matches(call: &Collective, members: &[Member]) -> Results {
    let compared_bits = |member: &Member| {
        let bits = member.word(call, Operand::BITS).unwrap_or(u64::BITS);
        u128::from(member.scalar(call, 0)) % (1 << bits)
    };
    let mut results = Vec::new();
    for caller in members {
        let key = compared_bits(caller);
        let matching = members.iter().filter(|member| compared_bits(member) == key);
        let ballot = ballot_words(matching.map(|member| member.lane));
        results.push(ballot.into_iter().map(Expected::Bits).collect());
    }
    results
}
