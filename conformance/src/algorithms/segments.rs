//! Rows and segments on the host: their offsets, and the ranges that they stand for.

use super::case::{Buffers, Case, Pattern, Run, buffers};
use std::ops::Range;

/// The ranges that an algorithm takes separately. A request with no rows or segments has one.
pub fn ranges(case: &Case, given: &Buffers) -> Vec<Range<usize>> {
    let count = case.count(given);
    if let Some(most) = case.number("max_segments") {
        let segments = given["segment_count"][0].min(most) as usize;
        let offset = |number: usize| count.min(given["offsets"][number] as usize);
        return (0..segments).map(|number| offset(number)..offset(number + 1)).collect();
    }
    let Some(length) = case.number("row_length").map(|length| length as usize) else {
        return std::iter::once(0..count).collect();
    };
    (0..count).step_by(length).map(|start| start..count.min(start + length)).collect()
}

/// `offsets` and `segment_count`, if the request has them. The patterns give:
///
/// - `Random`: a mix of empty, short and long segments, some of which end at a tile's edge.
/// - `Equal`: one segment of everything, between two long runs of empty ones.
/// - `Sorted`: short segments that leave out both ends of the buffer.
/// - `Reversed`: a count past the capacity, and offsets that run past the elements.
/// - `Uniform`: segments of one length, which cover the buffer.
pub fn inputs(case: &Case, run: &mut Run) -> Buffers {
    let Some(most) = case.number("max_segments").map(|most| most as usize) else {
        return Buffers::new();
    };
    let length = run.length();
    let mut offsets = vec![if run.pattern == Pattern::Sorted { 5 } else { 0 }];
    for number in 0..most {
        let start = offsets[number];
        if run.pattern == Pattern::Random && start >= length {
            break;
        }
        let size = match run.pattern {
            Pattern::Random => mixed_size(start, run),
            Pattern::Equal => length * usize::from(number == most / 2),
            Pattern::Sorted => run.rng.usize(..=length / most),
            Pattern::Reversed => run.rng.usize(..=4 * length / most + 1),
            Pattern::Uniform => length.div_ceil(most),
        };
        offsets.push(start + size);
    }
    let count = if run.pattern == Pattern::Reversed { u32::MAX } else { offsets.len() as u32 - 1 };
    let offsets = offsets.into_iter().map(|offset| offset as u32).collect();
    buffers([("offsets", offsets), ("segment_count", vec![count])])
}

fn mixed_size(start: usize, run: &mut Run) -> usize {
    match run.rng.u8(..) {
        0 => run.rng.usize(..3 * run.tile),
        1 => run.tile - start % run.tile,
        2..64 => 0,
        _ => run.rng.usize(1..8),
    }
}

/// For a workload: segments of 3 in the first half of the buffer, and one of all the rest.
pub fn short_then_long(case: &Case, run: &Run) -> Buffers {
    let most = case.number("max_segments").unwrap_or_default();
    let offsets = (0..most).map(|number| 3 * number).chain([run.length() as u32]).collect();
    buffers([("offsets", offsets), ("segment_count", vec![most])])
}

/// Offsets in no order, over an `input` that is 0 up to the count and poisoned after it. Every sum
/// is then 0 whatever the offsets are taken to mean, unless something out of bounds is read.
pub fn disordered(case: &Case, run: &mut Run) -> Buffers {
    let most = case.number("max_segments").unwrap_or_default();
    let length = run.length();
    let offset = |_| if run.rng.bool() { run.rng.u32(..=length as u32) } else { run.rng.u32(..) };
    let offsets = (0..=most).map(offset).collect();
    let segments = most / 2;
    buffers([
        ("offsets", offsets),
        ("segment_count", vec![segments]),
        ("input", vec![0; length]),
        ("output", vec![0; segments as usize]),
    ])
}
