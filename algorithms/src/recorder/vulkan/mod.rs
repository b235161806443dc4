//! Follows a plan on Vulkan. The C library and the conformance runner both use this recorder.
//!
//! A [`Recorder`] holds the pipelines. Binding it to some buffers gives a [`Bound`], which holds
//! their descriptor sets and can be recorded any number of times.
#![allow(unsafe_code, missing_docs, reason = "a driver back end, which the C header documents")]

mod bound;
mod context;
mod pipelines;
mod recorder;
mod requirements;
mod scratch;

pub use bound::{Annotations, Bound};
pub use context::Context;
pub use recorder::{Argument, Recorder};
