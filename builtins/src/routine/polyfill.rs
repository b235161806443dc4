//! `polyfill`: rebuilds the subgroup instructions and built-ins that are not simply a fold, a
//! shuffle or a ballot.
//!
//! Each is some arithmetic around at most three steps: finding the first running lane, reading
//! another lane, and a vote. For example, `AllEqual` finds the first lane, reads its value, and
//! votes on whether every lane has the same.
//!
//! - **Preconditions, barriers and scratch:** those of its steps.

use crate::{
    build::{Body, LaneCount, Value},
    catalogue::{Class, Kind, LaneMask, LaneOp, Scalar, Type},
    plan::{LaneReadPlan, Resources, Routine, RoutinePlan},
    subgroup::masks,
};
use rspirv::spirv::Op;

/// The lanes of a quad.
const QUAD: u32 = 4;

/// Each step is present only if the operation needs it.
#[derive(Debug)]
pub struct Polyfill {
    pub op: LaneOp,
    /// An unsigned minimum, which finds the first running lane. Without it, that is lane 0.
    pub minimum: Option<RoutinePlan>,
    pub read: Option<LaneReadPlan>,
    pub vote_all: Option<RoutinePlan>,
    pub lane_count: Option<LaneCount>,
}

impl Polyfill {
    fn first_lane(&self, b: &Body) -> Value {
        self.minimum.as_ref().map_or(0.into(), |minimum| minimum.emit(b, &[b.lane()])[0])
    }

    fn read_lane(&self, b: &Body, data: &[Value], source: Value) -> Vec<Value> {
        self.read.as_ref().map_or(data.to_vec(), |read| read.emit(b, data, source, data))
    }

    fn lane_bound(&self, b: &Body) -> Value {
        self.lane_count.as_ref().map_or(0.into(), |lane_count| lane_count.bound(b))
    }

    /// A ballot without the bits that belong to no lane.
    fn real_lanes(&self, b: &Body, ballot: &[Value]) -> Vec<Value> {
        masks::within(b, ballot, 0.into(), self.lane_bound(b))
    }

    fn all_equal(&self, b: &Body, data: &[Value]) -> Vec<Value> {
        let first_lanes_data = self.read_lane(b, data, self.first_lane(b));
        let mut agrees = Value::from(true);
        for (&value, first) in data.iter().zip(first_lanes_data) {
            let is_equal = match value.ty.scalar.class() {
                Class::Float => b.apply(Op::FOrdEqual, Type::BOOL, &[value, first]),
                Class::Bool => {
                    b.equal(b.convert(value, Scalar::I32), b.convert(first, Scalar::I32))
                }
                Class::Integer => b.equal(value, first),
            };
            agrees = b.both(agrees, is_equal);
        }
        self.vote_all.as_ref().map_or(vec![agrees], |vote| vote.emit(b, &[agrees]))
    }

    /// Reads the lane that is `distance` further on, wrapping round within a cluster of lanes.
    fn rotate(&self, b: &Body, data: &[Value], distance: Value, cluster: Value) -> Vec<Value> {
        let lane = b.lane();
        let position = b.rem(b.lane(), cluster);
        let cluster_start = b.sub(lane, position);
        self.read_lane(b, data, b.add(cluster_start, b.rem(b.add(lane, distance), cluster)))
    }
}

fn lane_mask(b: &Body, mask: LaneMask, width: Value) -> Vec<Value> {
    let lane = b.lane();
    let next_lane = b.add(b.lane(), 1);
    match mask {
        LaneMask::Equal => masks::range(b, lane, next_lane),
        LaneMask::AtLeast => masks::range(b, lane, width),
        LaneMask::Above => masks::range(b, next_lane, width),
        LaneMask::AtMost => masks::range(b, 0.into(), next_lane),
        LaneMask::Below => masks::range(b, 0.into(), lane),
    }
}

/// The number of the invocation's emulated subgroup.
fn subgroup_id(b: &Body) -> Value {
    b.div(b.index(), b.width())
}

/// The number of lanes in that subgroup, which may be short.
fn members(b: &Body) -> Value {
    b.min(b.width(), b.sub(b.invocations(), b.mul(subgroup_id(b), b.width())))
}

impl Routine for Polyfill {
    fn resources(&self) -> Resources {
        let mut resources = Resources::new("polyfill").with_lane_count(self.lane_count.as_ref());
        if let Some(minimum) = &self.minimum {
            resources = resources.with_part("first", minimum.resources());
        }
        if let Some(read) = &self.read {
            resources = resources.with_part("lanes", read.resources());
        }
        if let Some(vote) = &self.vote_all {
            resources = resources.with_part("vote", vote.resources());
        }
        resources
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (data, operands) =
            inputs.split_at(inputs.len() - Kind::Polyfill(self.op).coordinates());
        match self.op {
            LaneOp::AllEqual => self.all_equal(b, data),
            LaneOp::BroadcastFirst => self.read_lane(b, data, self.first_lane(b)),
            LaneOp::QuadBroadcast => {
                let quad_start = b.bit_and(b.lane(), !(QUAD - 1));
                self.read_lane(b, data, b.add(quad_start, operands[0]))
            }
            // The directions 0, 1 and 2 swap with the lane xor 1, 2 and 3.
            LaneOp::QuadSwap => self.read_lane(b, data, b.xor(b.lane(), b.add(operands[0], 1))),
            LaneOp::Rotate => self.rotate(b, data, operands[0], b.width()),
            LaneOp::ClusteredRotate => self.rotate(b, data, operands[0], b.max(operands[1], 1)),
            LaneOp::Mask(mask) => lane_mask(b, mask, self.lane_bound(b)),
            LaneOp::Elect => vec![b.equal(b.lane(), self.first_lane(b))],
            LaneOp::InverseBallot => vec![masks::contains(b, data, b.lane())],
            LaneOp::BitExtract => vec![masks::contains(b, data, operands[0])],
            LaneOp::FindLowest => vec![masks::lowest(b, &self.real_lanes(b, data))],
            LaneOp::FindHighest => vec![masks::highest(b, &self.real_lanes(b, data))],
            LaneOp::Lane => vec![b.lane()],
            LaneOp::Width => vec![b.width()],
            LaneOp::Members => vec![members(b)],
            LaneOp::SubgroupId => vec![subgroup_id(b)],
            LaneOp::Subgroups => vec![b.div_ceil(b.invocations(), b.width())],
            // `select` plans these as folds, shuffles and ballots, so they never get here.
            LaneOp::All
            | LaneOp::Any
            | LaneOp::Fold(_)
            | LaneOp::Clustered(_)
            | LaneOp::Broadcast
            | LaneOp::Shuffle(_)
            | LaneOp::Ballot
            | LaneOp::BitCount => Vec::new(),
        }
    }
}
