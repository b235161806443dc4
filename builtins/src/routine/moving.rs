//! Broadcasts, shuffles and ballots. A lane past the end of the subgroup gives the caller's own value.

use super::folding::Folding;
use crate::{
    build::{Body, LaneCount, Value},
    catalogue::{Direction, Operation},
    plan::{PickPlan, Resources, Routine},
    subgroup::masks,
};

#[derive(Debug)]
pub enum Moving {
    /// With the number of coordinates.
    Broadcast(PickPlan, usize),
    Shuffle(PickPlan, Direction),
    /// Up takes the previous and the current value; down, the current and the next. Together they
    /// make a window of twice the width.
    AcrossTwo(PickPlan, Direction, LaneCount),
    /// Without the instruction, each lane sets its own bit and this ors them together.
    Ballot(Option<Folding>),
    /// Of every lane.
    BitCount(LaneCount),
    /// Of the lanes up to the caller's, with or without that.
    BitScan(Operation),
}

/// Below lane 0 the number wraps, and so lands past the end too.
fn source_lane(b: &Body, direction: Direction, operand: Value) -> Value {
    match direction {
        Direction::Index => operand,
        Direction::Xor => b.xor(b.lane(), operand),
        Direction::Up => b.sub(b.lane(), operand),
        Direction::Down => b.add(b.lane(), operand),
    }
}

impl Routine for Moving {
    fn resources(&self) -> Resources {
        match self {
            Self::Broadcast(pick, _) | Self::Shuffle(pick, _) => pick.resources(),
            Self::AcrossTwo(pick, _, lane_count) => {
                pick.resources().with(pick.resources()).counting(Some(lane_count))
            }
            Self::Ballot(Some(or)) => or.resources(),
            Self::Ballot(None) | Self::BitScan(_) => Resources::new("native"),
            Self::BitCount(lane_count) => Resources::new("native").counting(Some(lane_count)),
        }
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (data, operand) = (&inputs[..inputs.len() - 1], inputs[inputs.len() - 1]);
        match self {
            Self::Broadcast(pick, coordinates) => {
                let (data, id) = inputs.split_at(inputs.len() - coordinates);
                pick.emit(b, data, b.linearise(id), data)
            }
            Self::Shuffle(pick, direction) => {
                pick.emit(b, data, source_lane(b, *direction, operand), data)
            }
            Self::AcrossTwo(pick, direction, lane_count) => {
                let (first, second) = data.split_at(data.len() / 2);
                let (source, width) = (source_lane(b, *direction, operand), lane_count.bound(b));
                let (current, neighbour, wrapped) = match direction {
                    Direction::Up => (second, first, b.add(source, width)),
                    _ => (first, second, b.sub(source, width)),
                };
                let near = pick.emit(b, current, source, current);
                b.choose(b.less(source, width), &near, &pick.emit(b, neighbour, wrapped, current))
            }
            Self::Ballot(None) => b.ballot(operand),
            Self::Ballot(Some(or)) => or.emit(b, &masks::single(b, b.lane(), operand)),
            Self::BitCount(lane_count) => vec![masks::count(b, inputs, lane_count.bound(b))],
            Self::BitScan(operation) => {
                vec![masks::count(
                    b,
                    inputs,
                    b.add(b.lane(), u32::from(*operation == Operation::InclusiveScan)),
                )]
            }
        }
    }
}
