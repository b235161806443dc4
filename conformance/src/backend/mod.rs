//! The back ends that run a linked module: Vulkan, OpenCL, WebGPU and the simulator.
//!
//! All of them implement the `Device` trait. The runner uses them through `worker`, which keeps each
//! driver in a child process.

mod device;
mod open;
pub mod opencl;
pub mod simulator;
pub mod vulkan;
#[cfg(feature = "webgpu")]
mod webgpu;
pub mod worker;

pub use device::*;
pub use open::open;
