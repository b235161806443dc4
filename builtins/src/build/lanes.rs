//! Reads other lanes' values, with whichever instructions the target has.

use super::{body::Body, code::Expression, value::Value};
use crate::{
    catalogue::{Operation, Scalar, Type},
    target::{SubgroupOps, Workaround},
};
use rspirv::spirv::Op;

impl Body<'_> {
    /// An `OpGroupNonUniform` instruction that takes no group operation.
    pub fn subgroup_op(&self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.evaluate(ty, Expression::Subgroup(op, None, operands.to_vec()))
    }

    /// The driver's own subgroup reduction or scan.
    pub fn native_fold(&self, op: Op, operation: Operation, value: Value) -> Value {
        self.evaluate(value.ty, Expression::Subgroup(op, Some(operation), vec![value]))
    }

    /// Whether a scalar is shuffled in its own type. Most are shuffled as 32-bit words, which
    /// keeps their bits and needs no extended types.
    fn shuffles_whole(&self, scalar: Scalar) -> bool {
        let features = &self.config.features;
        let has_instruction =
            features.takes(scalar) && (scalar == Scalar::F16 || features.every_fold);
        scalar == Scalar::F32 || (has_instruction && self.config.keeps_whole(scalar))
    }

    /// Whether a shuffle of this element must never name a lane below 0, even if the result is
    /// not used.
    ///
    /// The bug of `no-negative-lanes` needs a subgroup's values to be larger than a CPU's vector
    /// register. That means 16 lanes of any type, or 4 or 8 lanes of a 64-bit type.
    pub fn must_avoid_negative_lanes(&self, element: &[Value]) -> bool {
        let is_64_bit =
            |part: &Value| part.ty.scalar.bits() == 64 && self.shuffles_whole(part.ty.scalar);
        let may_meet_bug = match self.config.layout.width() {
            None | Some(16) => true,
            Some(4 | 8) => element.iter().any(is_64_bit),
            Some(_) => false,
        };
        self.config.needs(Workaround::NoNegativeLanes) && may_meet_bug
    }

    /// Applies one shuffle instruction to every scalar of an element.
    fn shuffle_with(&self, op: Op, element: &[Value], operand: Value) -> Vec<Value> {
        let shuffle = |value: Value| self.subgroup_op(op, value.ty, &[value, operand]);
        let shuffle_scalar = |&scalar: &Value| {
            if self.shuffles_whole(scalar.ty.scalar) {
                shuffle(scalar)
            } else {
                self.map_words(scalar, shuffle)
            }
        };
        element.iter().map(shuffle_scalar).collect()
    }

    /// The element of lane `source`. It is undefined if that lane is not running.
    pub fn shuffle(&self, element: &[Value], source: Value) -> Vec<Value> {
        if self.config.has(SubgroupOps::SHUFFLE) {
            return self.shuffle_with(Op::GroupNonUniformShuffle, element, source);
        }
        // With only relative shuffles, every lane shuffles both ways and keeps the one that it needs.
        let lane = self.lane();
        let is_below = self.less(source, lane);
        let distance = self.select(is_below, self.sub(lane, source), self.sub(source, lane));
        let from_below = self.shuffle_with(Op::GroupNonUniformShuffleUp, element, distance);
        let from_above = self.shuffle_with(Op::GroupNonUniformShuffleDown, element, distance);
        self.select_each(is_below, &from_below, &from_above)
    }

    /// The element of the lane `distance` below. It is undefined if there is no such lane.
    pub fn shuffle_up(&self, element: &[Value], distance: Value) -> Vec<Value> {
        // The driver's bug spares a distance of 1, and a distance that is not a constant.
        let meets_bug = distance.known() > Some(1) && self.must_avoid_negative_lanes(element);
        if self.config.has(SubgroupOps::SHUFFLE_RELATIVE) && !meets_bug {
            return self.shuffle_with(Op::GroupNonUniformShuffleUp, element, distance);
        }
        let lane = self.lane();
        self.shuffle(element, self.sub(lane, self.min(lane, distance)))
    }

    /// The element of the lane whose number is this lane's xor `mask`.
    pub fn shuffle_xor(&self, element: &[Value], mask: Value) -> Vec<Value> {
        if self.config.has(SubgroupOps::SHUFFLE) {
            self.shuffle_with(Op::GroupNonUniformShuffleXor, element, mask)
        } else {
            self.shuffle(element, self.xor(self.lane(), mask))
        }
    }

    /// The element of lane `source`, where every lane names the same source.
    pub fn broadcast(&self, element: &[Value], source: Value) -> Vec<Value> {
        if self.config.can_shuffle() {
            return self.shuffle(element, source);
        }
        if self.config.has(SubgroupOps::BALLOT) && self.config.features.dynamic_broadcast {
            return self.shuffle_with(Op::GroupNonUniformBroadcast, element, source);
        }
        // Every other lane contributes 0, so an or over the subgroup gives the source's word.
        let is_source = self.equal(self.lane(), source);
        let broadcast_word = |word| self.or_over_subgroup(self.select(is_source, word, 0));
        element.iter().map(|scalar| self.map_words(*scalar, broadcast_word)).collect()
    }

    /// The bitwise or of every lane's word. Without arithmetic, it takes a vote on each bit.
    fn or_over_subgroup(&self, word: Value) -> Value {
        if self.config.has(SubgroupOps::ARITHMETIC) {
            return self.native_fold(Op::GroupNonUniformBitwiseOr, Operation::Reduce, word);
        }
        self.fold_range(u32::BITS, 1, &[0.into()], |position, found| {
            let bit = self.shift_left(1, position);
            let is_set = self.any(self.differs(self.bit_and(word, bit), 0));
            vec![self.bit_or(found[0], self.select(is_set, bit, 0))]
        })[0]
    }
}
