//! The catalogue: every collective, described once.

mod collective;
mod group;
mod kind;
mod lane;
mod marker;
mod operator;
mod types;

pub use collective::{Collective, MAX_ITEMS, Port};
pub use group::{BitRange, Direction, Operation, Order, Scope};
pub use kind::{Keys, Kind};
pub use lane::{LaneMask, LaneOp};
pub use marker::{Family, MAGIC, Marker};
pub use operator::{Identity, Operator, Row, Sign, Verb};
pub use types::{Class, Scalar, Type};
