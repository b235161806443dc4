//! Broadcasts and shuffles. Naming a lane past the end of the subgroup gives the caller's own value.

use crate::{
    build::{Body, LaneCount, Value},
    catalogue::Direction,
    plan::{LaneReadPlan, Resources, Routine},
};

/// The lane that a shuffle reads. Below lane 0 the number wraps, and so is past the end too.
fn source_lane(b: &Body, direction: Direction, operand: Value) -> Value {
    match direction {
        Direction::Index => operand,
        Direction::Xor => b.xor(b.lane(), operand),
        Direction::Up => b.sub(b.lane(), operand),
        Direction::Down => b.add(b.lane(), operand),
    }
}

#[derive(Debug)]
pub struct Broadcast {
    pub read: LaneReadPlan,
    /// The number of coordinates in the source's id.
    pub axes: usize,
}

impl Routine for Broadcast {
    fn resources(&self) -> Resources {
        self.read.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (data, id) = inputs.split_at(inputs.len() - self.axes);
        self.read.emit(b, data, b.linearise(id), data)
    }
}

#[derive(Debug)]
pub struct Shuffle {
    pub read: LaneReadPlan,
    pub direction: Direction,
}

impl Routine for Shuffle {
    fn resources(&self) -> Resources {
        self.read.resources()
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (data, operand) = inputs.split_at(inputs.len() - 1);
        self.read.emit(b, data, source_lane(b, self.direction, operand[0]), data)
    }
}

/// The shuffles of `SPV_INTEL_subgroups` that take two values, which together make a window of
/// twice the width. Up takes the previous value and the current one, and down takes the current
/// value and the next.
#[derive(Debug)]
pub struct WindowShuffle {
    pub read: LaneReadPlan,
    pub direction: Direction,
    pub lane_count: LaneCount,
}

impl Routine for WindowShuffle {
    fn resources(&self) -> Resources {
        // It reads twice.
        self.read
            .resources()
            .with_step(self.read.resources())
            .with_lane_count(Some(&self.lane_count))
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (data, operand) = inputs.split_at(inputs.len() - 1);
        let (first, second) = data.split_at(data.len() / 2);
        let source = source_lane(b, self.direction, operand[0]);
        let width = self.lane_count.bound(b);
        let is_up = self.direction == Direction::Up;
        let current = if is_up { second } else { first };
        let neighbour = if is_up { first } else { second };
        let source_in_neighbour = if is_up { b.add(source, width) } else { b.sub(source, width) };

        let from_current = self.read.emit(b, current, source, current);
        let is_in_current = b.less(source, width);
        let from_neighbour = self.read.emit(b, neighbour, source_in_neighbour, current);
        b.select_each(is_in_current, &from_current, &from_neighbour)
    }
}
