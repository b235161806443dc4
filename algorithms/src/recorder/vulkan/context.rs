//! The caller's device, and what it may be used for.

use crate::error::Error;
use ash::vk;

/// A device that the caller made, and must keep alive while any object of the recorder lives.
#[derive(Clone)]
pub struct Context {
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    /// The features that the device was made with, by their names in a plan. `None` skips the check.
    pub enabled_features: Option<Vec<String>>,
    /// The instance's Vulkan version, which bounds the device's. `None` takes the device's.
    pub api_version: Option<u32>,
    /// May be null.
    pub pipeline_cache: vk::PipelineCache,
    /// The width that each pipeline requires, for a plan that was linked with that promise.
    pub subgroup_size: Option<u32>,
    /// Present if `VK_EXT_debug_utils` is enabled.
    pub debug_utils: Option<ash::ext::debug_utils::DeviceFn>,
}

/// Makes an error of the result of a Vulkan function.
pub(super) fn failed(function: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| Error(format!("{function} gave the error {}: {result}", result.as_raw()))
}
