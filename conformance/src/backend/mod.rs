//! What runs a linked module: Vulkan, OpenCL, WebGPU or the simulator, behind one interface.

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
