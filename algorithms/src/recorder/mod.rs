//! Recorders follow a plan on one graphics API. They know no algorithm.
//!
//! `slots` and `arguments` hold what all of them share: the buffers that a plan binds, and the
//! checks on what a caller gives for them.

mod arguments;
mod slots;
#[cfg(feature = "ash")]
pub mod vulkan;
#[cfg(feature = "wgpu")]
pub mod webgpu;
