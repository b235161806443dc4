//! `ballots`: the lanes with the same value, by a ballot on each of its bits.

use super::moving::Moving;
use crate::{
    build::{Body, Value},
    catalogue::Scalar,
    plan::{Resources, Routine},
};

#[derive(Debug)]
pub struct Matching {
    pub ballot: Moving,
}

impl Routine for Matching {
    fn resources(&self) -> Resources {
        Resources::new("ballots").part("each", self.ballot.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let scalar = inputs[0].ty.scalar;
        // A half's word may be that of the same number as a float.
        let all = if scalar == Scalar::F16 { 32 } else { scalar.bits().min(32) };
        let keep = inputs.get(1).map(|bits| b.bits_below(*bits, 0));
        let bits =
            inputs.get(1).and_then(|bits| bits.known()).map_or(all, |bits| bits.clamp(1, all));
        b.split(inputs[0]).into_iter().fold(self.ballot.emit(b, &[true.into()]), |lanes, word| {
            let word = keep.map_or(word, |keep| b.mask(word, keep));
            b.fold_range((bits, 1), &lanes, |bit, lanes| {
                let own = b.mask(b.shift_right(word, bit), 1);
                let (set, flip) = (self.ballot.emit(b, &[b.differs(own, 0)]), b.sub(own, 1));
                lanes.iter().zip(set).map(|(lanes, set)| b.mask(*lanes, b.xor(set, flip))).collect()
            })
        })
    }
}
