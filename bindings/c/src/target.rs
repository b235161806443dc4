//! A target from Vulkan's own structures.

use crate::{
    error::{SpirvGroupError, guarded, required},
    options::SpirvGroupOptions,
};
use ash::vk::{
    PhysicalDeviceFeatures, PhysicalDeviceProperties, PhysicalDeviceSubgroupProperties,
    PhysicalDeviceVulkan12Features,
};
use spirv_group::Target;

/// Replaces the target with a Vulkan device: its properties, and the features that you enable on
/// it. `features_1_2` may be null. It makes no promise, so set any promises afterwards.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_options_set_vulkan(
    options: Option<&mut SpirvGroupOptions>,
    properties: Option<&PhysicalDeviceProperties>,
    subgroups: Option<&PhysicalDeviceSubgroupProperties>,
    features: Option<&PhysicalDeviceFeatures>,
    features_1_2: Option<&PhysicalDeviceVulkan12Features>,
) -> Option<Box<SpirvGroupError>> {
    guarded(|| {
        required("options", options)?.0.target = Target::from_vulkan(
            required("properties", properties)?,
            required("subgroups", subgroups)?,
            required("features", features)?,
            features_1_2,
        );
        Ok(())
    })
}
