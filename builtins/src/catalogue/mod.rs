//! The catalogue: every collective, described once.
//!
//! The rows are in `kind` for SPIR-V's instructions, `lane` for polyfills, and `family` for the rest.

mod collective;
mod extension;
mod family;
mod group;
mod kind;
mod lane;
mod marker;
mod operand;
mod operator;
mod returned;
mod row;
mod types;

pub use collective::{Collective, MAX_ITEMS, Port};
pub use extension::{Choice, Extension, Keys, UserFunction};
pub use family::Family;
pub use group::{BitRange, Direction, Operation, Order, Scope};
pub use kind::Kind;
pub use lane::{LaneMask, LaneOp};
pub use marker::{MAGIC, Marker, Modifier};
pub use operand::{Holds, Operand, Uniform};
pub use operator::{Identity, Operator, Sign, Verb};
pub use returned::ReturnedInvocations;
pub use row::{Choices, Row, Spelling, Types};
pub use types::{Class, Scalar, Type};
