//! What runs a linked module: Vulkan, OpenCL or the simulator, behind one interface.

pub mod opencl;
pub mod simulator;
pub mod vulkan;
pub mod worker;

mod device;
pub use device::*;

/// Opens every device of a back end. A missing driver library is an error; no device is not.
pub fn open(backend: Backend) -> Result<Vec<Box<dyn Device>>, Fault> {
    match backend {
        Backend::Vulkan => vulkan::open(),
        Backend::Opencl => opencl::open(),
        Backend::Simulator => Ok(vec![Box::new(simulator::Simulator)]),
    }
}
