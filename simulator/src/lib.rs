//! Executes linked SPIR-V under the subgroup layouts and schedules that no one driver shows.
//!
//! Each workgroup gets a layout in which lanes that diverge may or may not reconverge before a
//! barrier. Its subgroups run in a new random order between each two barriers. Anything that would
//! be undefined on a real device is a fault.
//!
//! A job's workgroups run one after another. A plan's run together: under a hostile `Schedule` to
//! test it, or in the virtual time of `model` to estimate its speed.
//!
//! This crate exists for `spirv-group-conform`, and changes without notice. It is apart from that one
//! so that it can be optimised in every profile.
#![doc(hidden)]
#![forbid(unsafe_code)]

mod access;
mod allocate;
mod arithmetic;
mod buffers;
mod builtins;
mod compute;
mod counts;
mod decode;
mod exchange;
mod extended;
mod job;
mod layout;
pub mod model;
mod observer;
mod program;
mod registers;
mod schedule;
mod shared;
mod subgroup;
mod types;
mod vectors;
mod workgroup;

pub use buffers::{Buffer, Buffers, View};
pub use counts::Counts;
pub use decode::{HEADER_WORDS, Pipeline, decode, instructions};
pub use job::run_in_turn;
pub use layout::{Launch, Promises};
pub use program::{Program, Slot};
pub use registers::MAX_WIDTH;
pub use schedule::{Schedule, run_together};
