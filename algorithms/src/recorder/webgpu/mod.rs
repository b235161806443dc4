//! Follows a plan on wgpu.

mod dispatch;
mod recorder;
mod requirements;
mod staging;

pub use dispatch::Bound;
pub use recorder::{Argument, Recorder};
