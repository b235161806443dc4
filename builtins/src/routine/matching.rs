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
    /// Each lane may compare its own number of bits.
    pub has_varying_bits: bool,
}

impl Matching {
    /// Narrows `lanes` to those whose word has the same low `bit_count` bits as the caller's. Only
    /// the bits that are set in `compared` count.
    fn match_word(
        &self,
        b: &Body,
        word: Value,
        bit_count: u32,
        compared: Value,
        lanes: &[Value],
    ) -> Vec<Value> {
        b.fold_range(bit_count, 1, lanes, |position, lanes| {
            let bit = b.bit_and(b.shift_right(word, position), 1);
            let lanes_with_bit = self.ballot.emit(b, &[b.differs(bit, 0)]);
            // This is all ones if the caller's bit is 0, and so inverts the ballot.
            let inversion = b.sub(bit, 1);
            let all_if_ignored = match compared.known() {
                Some(u32::MAX) => 0.into(),
                _ => b.sub(b.bit_and(b.shift_right(compared, position), 1), 1),
            };
            let keep = |(lanes, with_bit): (&Value, Value)| {
                b.bit_and(*lanes, b.bit_or(b.xor(with_bit, inversion), all_if_ignored))
            };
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
        let mask = wanted_bits.map_or(u32::MAX.into(), |bits| b.bits_below(bits, 0));
        // If all the lanes have the same mask, each can apply it once, to its own word.
        let kept = b.select(self.has_varying_bits.into(), u32::MAX, mask);
        let compared = b.select(self.has_varying_bits.into(), mask, u32::MAX);
        let bit_count =
            wanted_bits.and_then(Value::known).map_or(word_bits, |bits| bits.clamp(1, word_bits));

        let words = b.split_words(value);
        let mut lanes = self.ballot.emit(b, &[true.into()]);
        for word in words {
            lanes = self.match_word(b, b.bit_and(word, kept), bit_count, compared, &lanes);
        }
        lanes
    }
}
