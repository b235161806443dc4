//! The builder that bodies are written in. It knows no strategy and no output language.
//!
//! A body is a tree of statements (`code`), which `write` turns into SPIR-V or WGSL.

mod arithmetic;
mod body;
mod census;
pub(crate) mod code;
mod control;
mod invocation;
mod lanes;
mod memory;
mod scratch;
mod value;
mod words;

pub(crate) use body::Body;
pub(crate) use census::Census;
pub(crate) use code::{Fact, Run, Unrolling, Variable};
pub(crate) use scratch::{Array, Region, Scratch, Slots};
pub(crate) use value::{Source, Temp, Value};
