//! Ballot, and counting a ballot's bits.

use super::{lanes, native};
use crate::{
    Operation, Operator, Strategy, SubgroupOps, Target, Type,
    build::{Body, Value},
};
use rspirv::spirv::Op;

/// The lane that bit 0 of each word stands for.
const FIRST_LANES: [u32; 4] = [0, 32, 64, 96];

impl Target {
    pub(crate) fn can_ballot(&self) -> bool {
        self.has(SubgroupOps::BALLOT) || self.ballot_on_demand
    }
}

pub fn by_instruction(b: &Body, predicate: Value) -> Value {
    let op = Op::GroupNonUniformBallot;
    let ballot = native::instruction(b, SubgroupOps::BALLOT, op, Type::BALLOT, &[predicate]);
    match b.target.is_kernel() {
        // PoCL sets bits for the lanes that a short subgroup lacks.
        true => b.vector(&bits_below(b, lanes::count(b), ballot)),
        false => ballot,
    }
}

/// Without the instruction, each lane sets its own bit and the subgroup ors them together.
pub fn ballot(b: &Body, strategy: Strategy, predicate: Value) -> Value {
    if b.target.can_ballot() {
        return by_instruction(b, predicate);
    }
    let lane = b.lane();
    let bit = b.select(predicate, b.shift_left(1, b.mask(lane, 31)), 0);
    let words = FIRST_LANES.map(|first| b.select(b.less(b.sub(lane, first), 32), bit, 0));
    super::fold_by(b, strategy, Operator::BitwiseOr.reduce(), b.vector(&words))
}

pub fn bit_count(b: &Body, operation: Operation, ballot: Value) -> Value {
    let end = match operation {
        Operation::Reduce => b.width(),
        Operation::InclusiveScan => b.add(b.lane(), 1),
        Operation::ExclusiveScan => b.lane(),
    };
    let words = bits_below(b, end, ballot);
    words
        .into_iter()
        .fold(0.into(), |count, word| b.add(count, b.apply(Op::BitCount, Type::WORD, &[word])))
}

/// A ballot's words, with the bits of lanes from `end` on cleared.
fn bits_below(b: &Body, end: Value, ballot: Value) -> Vec<Value> {
    let below_end = b.sub(b.shift_left(1, b.mask(end, 31)), 1);
    let keep = |(first, word): (u32, Value)| {
        let partial = b.select(b.less(first, end), below_end, 0);
        b.mask(word, b.select(b.at_least(end, first + 32), u32::MAX, partial))
    };
    FIRST_LANES.into_iter().zip(b.components(ballot)).map(keep).collect()
}
