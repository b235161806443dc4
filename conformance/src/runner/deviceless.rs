//! The quick matrix's modules, for a compiler with no device.

use super::matrix::{self, Batch, Extent, Width};
use crate::backend::{Backend, DeviceInfo};
use spirv_group::{Error, Format};

fn each_quick<T>(
    info: &DeviceInfo,
    (language, lanes, seed): (Format, u32, u64),
    make: impl Fn(&Batch) -> Option<T>,
) -> Vec<T> {
    let shapes = matrix::shapes(info, None, lanes).into_iter().map(|shape| (shape, None)).collect();
    let widths = [Width { requested: None, lanes, is_unpinned: false, shapes }];
    let has_types = |batch: &&Batch| {
        matrix::missing_type(info, batch.variant.flavour.model(), batch.calls[0].ty.scalar)
            .is_none()
    };
    matrix::batches(info, &widths, language, Extent::Sample { seed }, false)
        .iter()
        .filter(has_types)
        .filter_map(make)
        .collect()
}

/// What `run --quick` would give a Vulkan driver with this device's features.
pub fn quick_shaders(info: &DeviceInfo, lanes: u32, seed: u64) -> Result<Vec<Vec<u32>>, Error> {
    let info = DeviceInfo {
        backend: Backend::Vulkan,
        max_invocations: 1024,
        max_shape: [1024; 3],
        ..info.clone()
    };
    let link = |batch: &Batch| {
        Some(
            batch
                .trial(&info, batch.shapes[0].0, seed)
                .link(&batch.variant.options(lanes, info.max_invocations)),
        )
    };
    each_quick(&info, (Format::Spv, lanes, seed), link)
        .into_iter()
        .map(|linked| Ok(linked?.words))
        .collect()
}
