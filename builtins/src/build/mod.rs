//! The builder that bodies are written in. It knows no strategy and no output language.
//!
//! A body is a tree of statements (`code`), which `write` turns into SPIR-V or WGSL.

mod arithmetic;
mod body;
pub(crate) mod code;
mod control;
mod invocation;
mod lane_count;
mod lanes;
mod memory;
mod scratch;
mod value;
mod words;

pub(crate) use body::Body;
pub(crate) use code::{Division, Part, PrologueValue, Unrolling, Variable};
pub(crate) use lane_count::LaneCount;
pub(crate) use scratch::{Array, Extent, Region, Scratch, Slots};
pub(crate) use value::{Source, Temp, Value};
