//! Ballots, votes and elections, with whichever instructions the target has.

use super::{body::Body, code::Expression, lane_count::LaneCount, value::Value};
use crate::{
    catalogue::{Operation, Scalar, Type},
    target::{MAX_WIDTH, SubgroupOps, Workaround},
};
use rspirv::spirv::{BuiltIn, Op};

impl Body<'_> {
    /// The four words of the driver's ballot. Bits that belong to no lane are 0.
    pub fn ballot(&self, predicate: Value) -> Vec<Value> {
        let ballot = self.subgroup_op(Op::GroupNonUniformBallot, Type::BALLOT, &[predicate]);
        let words = self.components(ballot);
        let lanes = if self.config.needs(Workaround::CountShortSubgroup) {
            self.reported_lanes()
        } else if !self.config.features.clean_ballots {
            self.bound_on_running_lanes()
        } else {
            return words;
        };
        let clear_extra_bits = |(number, word)| self.bit_and(word, self.bits_below(lanes, number));
        (0..).zip(words).map(clear_extra_bits).collect()
    }

    /// A number that every running lane is below. The reported width is that only under a promise,
    /// since a driver may understate it.
    fn bound_on_running_lanes(&self) -> Value {
        let config = &self.config;
        let can_measure = config.has(SubgroupOps::ARITHMETIC) || config.has(SubgroupOps::VOTE);
        if can_measure && config.layout.width().is_none() {
            LaneCount::BySubgroupOps.measure_count(self)
        } else {
            self.width()
        }
    }

    /// The number of lanes in which the predicate is true. The target must have ballots.
    pub fn count_votes(&self, predicate: Value) -> Value {
        if !self.config.features.ballot_counts {
            return self.count_bits(&self.ballot(predicate));
        }
        let ballot = self.subgroup_op(Op::GroupNonUniformBallot, Type::BALLOT, &[predicate]);
        let op = Op::GroupNonUniformBallotBitCount;
        self.evaluate(Type::WORD, Expression::Subgroup(op, Some(Operation::Reduce), vec![ballot]))
    }

    /// Whether the condition is true in any running lane.
    pub fn any(&self, condition: Value) -> Value {
        if self.config.has(SubgroupOps::VOTE) {
            return self.subgroup_op(Op::GroupNonUniformAny, Type::BOOL, &[condition]);
        }
        let votes = if self.config.has(SubgroupOps::ARITHMETIC) {
            let vote = self.convert(condition, Scalar::I32);
            self.native_fold(Op::GroupNonUniformBitwiseOr, Operation::Reduce, vote)
        } else {
            self.ballot(condition).into_iter().fold(0.into(), |all, word| self.bit_or(word, all))
        };
        self.differs(votes, 0)
    }

    /// True in exactly one lane, when a whole subgroup calls it. That is not always lane 0, since
    /// Vulkan does not promise that lane 0 exists.
    pub fn elect(&self) -> Value {
        let config = self.config;
        // Some drivers reduce over the subgroup before every atomic, unless they see that an
        // election guards it. So the instruction is better even where lane 0 is known to exist.
        let prefers_instruction = config.features.election && config.has(SubgroupOps::ARITHMETIC);
        // Where the lane's number is unknown, `lane` gives a rank, and some lane has rank 0.
        if (config.has_gapless_lanes() && !prefers_instruction) || !config.knows_lane() {
            return self.equal(self.lane(), 0);
        }
        if config.features.election {
            return self.subgroup_op(Op::GroupNonUniformElect, Type::BOOL, &[]);
        }
        let lane = self.lane();
        self.equal(lane, self.lowest_lane(lane))
    }

    fn lowest_lane(&self, lane: Value) -> Value {
        if self.config.has(SubgroupOps::BALLOT) {
            return self.subgroup_op(Op::GroupNonUniformBroadcastFirst, Type::WORD, &[lane]);
        }
        if self.config.has(SubgroupOps::ARITHMETIC) {
            return self.native_fold(Op::GroupNonUniformUMin, Operation::Reduce, lane);
        }
        // A binary search, with one vote for each bit of the lane's number.
        let mut lowest = Value::from(0);
        for bit in (0..MAX_WIDTH.ilog2()).rev() {
            let guess = self.add(lowest, 1u32 << bit);
            lowest = self.select(self.any(self.less(lane, guess)), lowest, guess);
        }
        lowest
    }

    /// The number of lanes in a Kernel's subgroup, which its `SubgroupSize` should give.
    pub(super) fn reported_lanes(&self) -> Value {
        let reported = self.builtin(BuiltIn::SubgroupSize);
        if !self.config.needs(Workaround::CountShortSubgroup) {
            return reported;
        }
        // The drivers with this bug pack the workgroup into as few subgroups as possible, and the
        // last one then claims to be full. In any other case the reported size is right.
        let width = self.width();
        let invocations = self.invocations();
        let fewest_subgroups = self.div_ceil(invocations, width);
        let is_packed = self.at_least(fewest_subgroups, self.builtin(BuiltIn::NumSubgroups));
        let remaining = self.sub(invocations, self.mul(self.subgroup_id(), width));
        let may_be_overstated = self.both(is_packed, self.equal(reported, width));
        self.select(may_be_overstated, self.min(remaining, width), reported)
    }
}
