//! Asking about other lanes, by whichever instructions the target has.

use super::{body::Body, code::Expression, value::Value};
use crate::{
    catalogue::{Operation, Scalar, Type},
    target::{MAX_WIDTH, SubgroupOps as Ops, Workaround},
};
use rspirv::spirv::{BuiltIn, Op};

impl Body<'_> {
    pub fn subgroup(&self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.evaluate(ty, Expression::Subgroup(op, None, operands.to_vec()))
    }

    pub fn native_fold(&self, op: Op, operation: Operation, value: Value) -> Value {
        self.evaluate(value.ty, Expression::Subgroup(op, Some(operation), vec![value]))
    }

    /// Most values move as words: that keeps their bits, and needs no extended types.
    fn moves_whole(&self, scalar: Scalar) -> bool {
        let config = self.config;
        let is_taken = scalar == Scalar::F16 || config.features.every_fold;
        scalar == Scalar::F32
            || config.features.takes(scalar) && config.keeps_whole(scalar) && is_taken
    }

    /// Whether a shuffle of this element must not name a lane below 0, even for an unused result.
    ///
    /// The fault needs more bits than a register has: lavapipe's 16 lanes, or fewer of 64 bits.
    pub fn shuns_negative_lanes(&self, element: &[Value]) -> bool {
        let is_wide =
            |part: &Value| part.ty.scalar.bits() == 64 && self.moves_whole(part.ty.scalar);
        self.config.needs(Workaround::NoNegativeLanes)
            && match self.config.layout.width() {
                None | Some(16) => true,
                Some(4 | 8) => element.iter().any(is_wide),
                Some(_) => false,
            }
    }

    fn exchange(&self, op: Op, element: &[Value], operand: Value) -> Vec<Value> {
        let send = |part: Value| self.subgroup(op, part.ty, &[part, operand]);
        let each = |part: &Value| match self.moves_whole(part.ty.scalar) {
            true => send(*part),
            false => self.each_word(*part, send),
        };
        element.iter().map(each).collect()
    }

    /// The element of lane `source`, which is undefined if that lane is not running.
    pub fn shuffle(&self, element: &[Value], source: Value) -> Vec<Value> {
        if self.config.has(Ops::SHUFFLE) {
            return self.exchange(Op::GroupNonUniformShuffle, element, source);
        }
        let lane = self.lane();
        let is_below = self.less(source, lane);
        let distance = self.select(is_below, self.sub(lane, source), self.sub(source, lane));
        let [below, above] = [Op::GroupNonUniformShuffleUp, Op::GroupNonUniformShuffleDown]
            .map(|op| self.exchange(op, element, distance));
        self.choose(is_below, &below, &above)
    }

    /// The element `distance` lanes below, which is undefined if there is no such lane.
    pub fn shuffle_up(&self, element: &[Value], distance: Value) -> Vec<Value> {
        // lavapipe copes with lane -1, and with a distance that a loop gives.
        let is_shunned = distance.known() > Some(1) && self.shuns_negative_lanes(element);
        if self.config.has(Ops::SHUFFLE_RELATIVE) && !is_shunned {
            return self.exchange(Op::GroupNonUniformShuffleUp, element, distance);
        }
        let lane = self.lane();
        self.shuffle(element, self.sub(lane, self.min(lane, distance)))
    }

    pub fn shuffle_xor(&self, element: &[Value], mask: Value) -> Vec<Value> {
        match self.config.has(Ops::SHUFFLE) {
            true => self.exchange(Op::GroupNonUniformShuffleXor, element, mask),
            false => self.shuffle(element, self.xor(self.lane(), mask)),
        }
    }

    /// `shuffle`, where every lane names the same source.
    pub fn broadcast(&self, element: &[Value], source: Value) -> Vec<Value> {
        if self.config.can_shuffle() {
            return self.shuffle(element, source);
        }
        if self.config.has(Ops::BALLOT) && self.config.features.dynamic_broadcast {
            return self.exchange(Op::GroupNonUniformBroadcast, element, source);
        }
        let is_source = self.equal(self.lane(), source);
        let spread = |word| {
            let own = self.select(is_source, word, 0);
            if self.config.has(Ops::ARITHMETIC) {
                return self.native_fold(Op::GroupNonUniformBitwiseOr, Operation::Reduce, own);
            }
            // A vote on each bit.
            self.fold_range((u32::BITS, 1), &[0.into()], |at, found| {
                let bit = self.shift_left(1, at);
                vec![self.or(
                    found[0],
                    self.select(self.any(self.differs(self.mask(own, bit), 0)), bit, 0),
                )]
            })[0]
        };
        element.iter().map(|part| self.each_word(*part, spread)).collect()
    }

    /// The four words of a ballot, by the instruction.
    pub fn ballot(&self, predicate: Value) -> Vec<Value> {
        let ballot = self.subgroup(Op::GroupNonUniformBallot, Type::BALLOT, &[predicate]);
        let words = self.components(ballot);
        let lanes = if self.config.needs(Workaround::CountShortSubgroup) {
            self.reported_lanes()
        } else if !self.config.features.clean_ballots {
            self.width()
        } else {
            return words;
        };
        (0..).zip(words).map(|(at, word)| self.mask(word, self.bits_below(lanes, at))).collect()
    }

    /// How many lanes a ballot finds the predicate true in.
    pub fn count_votes(&self, predicate: Value) -> Value {
        if !self.config.features.ballot_counts {
            return self.count_bits(&self.ballot(predicate));
        }
        let ballot = self.subgroup(Op::GroupNonUniformBallot, Type::BALLOT, &[predicate]);
        let count = Expression::Subgroup(
            Op::GroupNonUniformBallotBitCount,
            Some(Operation::Reduce),
            vec![ballot],
        );
        self.evaluate(Type::WORD, count)
    }

    pub fn any(&self, condition: Value) -> Value {
        if self.config.has(Ops::VOTE) {
            return self.subgroup(Op::GroupNonUniformAny, Type::BOOL, &[condition]);
        }
        let word = if self.config.has(Ops::ARITHMETIC) {
            let own = self.convert(condition, Scalar::I32);
            self.native_fold(Op::GroupNonUniformBitwiseOr, Operation::Reduce, own)
        } else {
            self.ballot(condition).into_iter().fold(0.into(), |all, word| self.or(word, all))
        };
        self.differs(word, 0)
    }

    /// True in exactly one lane of a whole subgroup. Vulkan does not promise that lane 0 runs.
    pub fn elect(&self) -> Value {
        let config = self.config;
        // A driver that sees an election does not fold the subgroup again before an atomic.
        let compares = config.has_gapless_lanes()
            && !(config.features.election && config.has(Ops::ARITHMETIC));
        if compares || !config.knows_lane() {
            self.equal(self.lane(), 0)
        } else if config.features.election {
            self.subgroup(Op::GroupNonUniformElect, Type::BOOL, &[])
        } else if config.has(Ops::ARITHMETIC) {
            let lane = self.lane();
            self.equal(lane, self.native_fold(Op::GroupNonUniformUMin, Operation::Reduce, lane))
        } else if config.has(Ops::BALLOT) {
            let lane = self.lane();
            self.equal(lane, self.subgroup(Op::GroupNonUniformBroadcastFirst, Type::WORD, &[lane]))
        } else {
            // The lowest lane's number, one bit at a time.
            let lane = self.lane();
            let lowest = (0..MAX_WIDTH.ilog2()).rev().fold(0.into(), |found, bit| {
                let guess = self.add(found, 1u32 << bit);
                self.select(self.any(self.less(lane, guess)), found, guess)
            });
            self.equal(lane, lowest)
        }
    }

    pub(super) fn reported_lanes(&self) -> Value {
        let reported = self.builtin(BuiltIn::SubgroupSize);
        if !self.config.needs(Workaround::CountShortSubgroup) {
            return reported;
        }
        // Only the last of as few subgroups as will do can be short and claim to be full.
        let (width, invocations) = (self.width(), self.invocations());
        let is_packed =
            self.at_least(self.div_ceil(invocations, width), self.builtin(BuiltIn::NumSubgroups));
        let left = self.sub(invocations, self.mul(self.subgroup_id(), width));
        self.select(
            self.both(is_packed, self.equal(reported, width)),
            self.min(left, width),
            reported,
        )
    }
}
