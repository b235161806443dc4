//! Shuffles and broadcast. A lane past the end of the subgroup gives the caller's own value.

use super::{lanes, serial};
use crate::{
    Direction, Strategy,
    build::{Body, Value},
};

pub fn broadcast(b: &Body, strategy: Strategy, value: Value, source: Value) -> Value {
    match strategy {
        Strategy::Native => lanes::broadcast(b, value, source),
        _ => serial::pick(b, strategy, value, source, value),
    }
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

fn pick(b: &Body, strategy: Strategy, value: Value, source: Value, otherwise: Value) -> Value {
    if strategy != Strategy::Native {
        return serial::pick(b, strategy, value, source, otherwise);
    }
    let exists = b.less(source, lanes::count(b));
    let fetched = lanes::shuffle(b, value, b.select(exists, source, b.lane()));
    if otherwise == value { fetched } else { b.select(exists, fetched, otherwise) }
}

pub fn shuffle(
    b: &Body,
    strategy: Strategy,
    way: Direction,
    value: Value,
    operand: Value,
) -> Value {
    pick(b, strategy, value, source_lane(b, way, operand), value)
}

/// Up takes the previous and the current value; down, the current and the next. Together they
/// make a window of twice the width.
pub fn across_two(
    b: &Body,
    strategy: Strategy,
    direction: Direction,
    [first, second]: [Value; 2],
    distance: Value,
) -> Value {
    let (source, width) = (source_lane(b, direction, distance), b.width());
    let (current, neighbour, wrapped) = match direction {
        Direction::Up => (second, first, b.add(source, width)),
        _ => (first, second, b.sub(source, width)),
    };
    let near = pick(b, strategy, current, source, current);
    b.select(b.less(source, width), near, pick(b, strategy, neighbour, wrapped, current))
}
