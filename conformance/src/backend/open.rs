//! Opens a back end's devices in this process.

use super::{
    device::{Backend, Device, Fault},
    opencl, simulator, vulkan,
};

/// Opens every device of a back end.
///
/// A missing driver library is an error. A driver that has no devices gives an empty list.
pub fn open(backend: Backend) -> Result<Vec<Box<dyn Device>>, Fault> {
    match backend {
        Backend::Vulkan => vulkan::open(),
        Backend::Opencl => opencl::open(),
        Backend::Simulator => Ok(vec![Box::new(simulator::Simulator)]),
        #[cfg(feature = "webgpu")]
        Backend::Webgpu => Ok(super::webgpu::open()),
        #[cfg(not(feature = "webgpu"))]
        Backend::Webgpu => Err(Fault("this build lacks the `webgpu` feature".to_owned())),
        Backend::Metal => {
            Err(Fault("Metal needs a program to run it; name one with --worker".to_owned()))
        }
    }
}
