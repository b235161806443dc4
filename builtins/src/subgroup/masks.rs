//! Sets of lanes, as a ballot's four words.

use crate::build::{Body, Value};

/// What `highest` and `lowest` give for the empty set.
pub const NO_LANE: u32 = u32::MAX;

/// The lanes from `first` up to, but not including, `end`.
pub fn range(b: &Body, first: Value, end: Value) -> Vec<Value> {
    (0..4).map(|word| b.xor(b.bits_below(end, word), b.bits_below(first, word))).collect()
}

pub fn within(b: &Body, lanes: &[Value], first: Value, end: Value) -> Vec<Value> {
    lanes.iter().zip(range(b, first, end)).map(|(word, mask)| b.mask(*word, mask)).collect()
}

/// The set of just `lane` where the condition holds, and the empty set elsewhere.
pub fn single(b: &Body, lane: Value, condition: Value) -> Vec<Value> {
    let bit = b.select(condition, b.shift_left(1, b.mask(lane, 31)), 0);
    (0..4).map(|word: u32| b.select(b.equal(b.shift_right(lane, 5), word), bit, 0)).collect()
}

pub fn contains(b: &Body, lanes: &[Value], lane: Value) -> Value {
    let bits = lanes.iter().zip(single(b, lane, true.into()));
    b.differs(bits.fold(0.into(), |all, (word, bit)| b.or(b.mask(*word, bit), all)), 0)
}

/// How many of the lanes are below `end`.
pub fn count(b: &Body, lanes: &[Value], end: Value) -> Value {
    b.count_bits(&within(b, lanes, 0.into(), end))
}

/// The last of these words that is not 0, with the lane of its bit 0, run through `find`.
fn search(
    b: &Body,
    words: impl Iterator<Item = (u32, Value)>,
    find: impl Fn(Value) -> Value,
) -> Value {
    let start: (Value, Value) = (0.into(), 0.into());
    let (first, word) = words.fold(start, |(first, found), (at, word)| {
        let has_lanes = b.differs(word, 0);
        (b.select(has_lanes, 32 * at, first), b.select(has_lanes, word, found))
    });
    b.select(b.equal(word, 0), NO_LANE, b.add(first, find(word)))
}

pub fn highest(b: &Body, lanes: &[Value]) -> Value {
    search(b, (0..4).zip(lanes.iter().copied()), |word| b.sub(b.count_bits(&[b.smear(word)]), 1))
}

pub fn lowest(b: &Body, lanes: &[Value]) -> Value {
    let trailing_zeros = |word| b.sub(b.count_bits(&[b.xor(word, b.sub(word, 1))]), 1);
    search(b, (0..4).zip(lanes.iter().copied()).rev(), trailing_zeros)
}
