//! The builder that bodies are written with. It knows no strategy and no output language.
//!
//! A body is a tree of statements (`code`), which `write` turns into SPIR-V or WGSL. Each method
//! of `Body` appends statements and returns the values that they define. Values that are known at
//! link time are folded, and leave no statement behind.
//!
//! An element, such as a vector or a user's struct, is a slice with one `Value` for each scalar.

mod arithmetic;
mod body;
pub(crate) mod code;
mod control;
mod invocation;
mod items;
mod lane_count;
mod lanes;
mod memory;
mod open_blocks;
mod region;
mod scratch;
mod slots;
mod state;
mod value;
mod votes;
mod words;

pub(crate) use body::Body;
pub(crate) use code::Unrolling;
pub(crate) use control::Trip;
pub(crate) use items::{Carrier, ItemCount, PerItem, Visit};
pub(crate) use lane_count::LaneCount;
pub(crate) use region::{Array, Region};
pub(crate) use scratch::{Extent, PlacedArray, Scratch};
pub(crate) use slots::Slots;
pub(crate) use state::{PrologueValue, SegmentValue, Segmentation, Variable};
pub(crate) use value::{Source, Temp, Value};
