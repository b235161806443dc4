//! The matrix's modules, for a compiler that has no device to run them on.

use super::matrix::{self, Extent, Width};
use crate::backend::{Backend, DeviceInfo};
use spirv_group::{Error, Format};

/// What `run --quick` would give a Vulkan driver with this device's features.
pub fn quick_shaders(info: &DeviceInfo, lanes: u32, seed: u64) -> Result<Vec<Vec<u32>>, Error> {
    let info = DeviceInfo {
        backend: Backend::Vulkan,
        max_invocations: 1024,
        max_shape: [1024; 3],
        ..info.clone()
    };
    let shapes =
        matrix::shapes(&info, None, lanes).into_iter().map(|shape| (shape, None)).collect();
    let widths = [Width { requested: None, lanes, is_unpinned: false, shapes }];
    let batches = matrix::batches(&info, &widths, Format::Spv, Extent::Sample { seed }, false);
    let has_types = |batch: &&matrix::Batch| {
        matrix::missing_type(&info, batch.variant.flavour.model(), batch.calls[0].ty.scalar)
            .is_none()
    };
    let link = |batch: &matrix::Batch| {
        let options = batch.variant.options(lanes, info.max_invocations);
        Ok(batch.trial(&info, batch.shapes[0].0, seed).link(&options)?.words)
    };
    batches.iter().filter(has_types).map(link).collect()
}
