//! `ballots`: finds the lanes that have the same value as the caller.
//!
//! It starts from all the running lanes. For each bit of the value, a ballot gives the lanes that
//! have that bit set, and the caller keeps those that agree with its own bit.
//!
//! With the values `2 3 2 0`, lane 0 keeps lanes 0, 2 and 3 after bit 0, and 0 and 2 after bit 1.
//!
//! - **Preconditions, barriers and scratch:** those of a ballot.

use super::ballot::Ballot;
use crate::{
    build::{Body, Value},
    catalogue::Scalar,
    plan::{Resources, Routine},
};

#[derive(Debug)]
pub struct Matching {
    pub ballot: Ballot,
}

impl Matching {
    /// Narrows `lanes` to those whose word has the same low `bit_count` bits as the caller's.
    fn match_word(&self, b: &Body, word: Value, bit_count: u32, lanes: &[Value]) -> Vec<Value> {
        b.fold_range(bit_count, 1, lanes, |position, lanes| {
            let bit = b.bit_and(b.shift_right(word, position), 1);
            let lanes_with_bit = self.ballot.emit(b, &[b.differs(bit, 0)]);
            // This is all ones if the caller's bit is 0, and so inverts the ballot.
            let inversion = b.sub(bit, 1);
            let keep =
                |(lanes, with_bit): (&Value, Value)| b.bit_and(*lanes, b.xor(with_bit, inversion));
            lanes.iter().zip(lanes_with_bit).map(keep).collect()
        })
    }
}

impl Routine for Matching {
    fn resources(&self) -> Resources {
        Resources::new("ballots").with_part("each", self.ballot.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let value = inputs[0];
        let wanted_bits = inputs.get(1).copied();
        // A half may be carried as the word of the same number as a float.
        let scalar = value.ty.scalar;
        let word_bits = if scalar == Scalar::F16 { 32 } else { scalar.bits().min(32) };
        let mask = wanted_bits.map(|bits| b.bits_below(bits, 0));
        let bit_count =
            wanted_bits.and_then(Value::known).map_or(word_bits, |bits| bits.clamp(1, word_bits));

        let words = b.split_words(value);
        let mut lanes = self.ballot.emit(b, &[true.into()]);
        for word in words {
            let word = mask.map_or(word, |mask| b.bit_and(word, mask));
            lanes = self.match_word(b, word, bit_count, &lanes);
        }
        lanes
    }
}
