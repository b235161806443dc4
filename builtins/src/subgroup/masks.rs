//! Sets of lanes, held as the four words of a ballot. Lane 0 is the lowest bit of the first word.

use crate::build::{Body, Value};
use std::ops::Range;

/// What `highest` and `lowest` return for the empty set.
pub const NO_LANE: u32 = u32::MAX;

const WORDS: Range<u32> = 0..4;

/// The lanes from `first` up to, but not including, `end`.
pub fn range(b: &Body, first: Value, end: Value) -> Vec<Value> {
    WORDS.map(|word| b.xor(b.bits_below(end, word), b.bits_below(first, word))).collect()
}

/// The members of a set that are in that range.
pub fn within(b: &Body, lanes: &[Value], first: Value, end: Value) -> Vec<Value> {
    lanes.iter().zip(range(b, first, end)).map(|(word, mask)| b.bit_and(*word, mask)).collect()
}

/// The set of just `lane` where the condition holds, and the empty set elsewhere.
pub fn single(b: &Body, lane: Value, condition: Value) -> Vec<Value> {
    let bit = b.select(condition, b.shift_left(1, b.bit_and(lane, 31)), 0);
    let is_in_word = |word: u32| b.equal(b.shift_right(lane, u32::BITS.ilog2()), word);
    WORDS.map(|word| b.select(is_in_word(word), bit, 0)).collect()
}

pub fn contains(b: &Body, lanes: &[Value], lane: Value) -> Value {
    let mut shared_bits = Value::from(0);
    for (word, bit) in lanes.iter().zip(single(b, lane, true.into())) {
        shared_bits = b.bit_or(b.bit_and(*word, bit), shared_bits);
    }
    b.differs(shared_bits, 0)
}

/// How many members of a set are below `end`.
pub fn count(b: &Body, lanes: &[Value], end: Value) -> Value {
    b.count_bits(&within(b, lanes, 0.into(), end))
}

/// Finds the last of these numbered words that is not 0, and returns the lane of the bit that
/// `find_bit` chooses in it.
fn search(
    b: &Body,
    words: impl Iterator<Item = (u32, Value)>,
    find_bit: impl Fn(Value) -> Value,
) -> Value {
    let mut first_lane = Value::from(0);
    let mut found = Value::from(0);
    for (number, word) in words {
        let has_lanes = b.differs(word, 0);
        first_lane = b.select(has_lanes, u32::BITS * number, first_lane);
        found = b.select(has_lanes, word, found);
    }
    b.select(b.equal(found, 0), NO_LANE, b.add(first_lane, find_bit(found)))
}

pub fn highest(b: &Body, lanes: &[Value]) -> Value {
    let highest_bit = |word| b.sub(b.count_bits(&[b.fill_below_highest_bit(word)]), 1);
    search(b, WORDS.zip(lanes.iter().copied()), highest_bit)
}

pub fn lowest(b: &Body, lanes: &[Value]) -> Value {
    // `word ^ (word - 1)` has the lowest set bit, and every bit below that.
    let lowest_bit = |word| b.sub(b.count_bits(&[b.xor(word, b.sub(word, 1))]), 1);
    search(b, WORDS.zip(lanes.iter().copied()).rev(), lowest_bit)
}
