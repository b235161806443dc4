//! The caller's device, with its functions loaded through the caller's own pointers.

use super::features;
use crate::error::{Result, misuse, required};
use ash::{ext::debug_utils, vk};
use spirv_group_algorithms::vulkan::Context;
use std::{
    ffi::{CStr, c_void},
    mem, ptr,
};

#[repr(C)]
pub struct SpirvGroupVulkanDevice {
    instance: vk::Instance,
    physical_device: vk::PhysicalDevice,
    device: vk::Device,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    api_version: u32,
    features: *const vk::PhysicalDeviceFeatures2<'static>,
    pipeline_cache: vk::PipelineCache,
    required_subgroup_size: u32,
    has_debug_utils: bool,
    skip_feature_check: bool,
}

fn address(function: vk::PFN_vkVoidFunction) -> *const c_void {
    function.map_or(ptr::null(), |function| function as *const c_void)
}

impl SpirvGroupVulkanDevice {
    pub unsafe fn context(&self) -> Result<Context> {
        if self.physical_device == vk::PhysicalDevice::null() || self.device == vk::Device::null() {
            return Err(misuse("`physical_device` or `device` is null"));
        }
        let get_instance_proc_addr =
            required("get_instance_proc_addr", self.get_instance_proc_addr)?;
        // SAFETY: the header's rule makes the function and the instance valid.
        let of_instance =
            |name: &CStr| unsafe { get_instance_proc_addr(self.instance, name.as_ptr()) };

        let get_device_proc_addr = self.get_device_proc_addr.or_else(|| {
            let function = of_instance(c"vkGetDeviceProcAddr")?;
            // SAFETY: this is the type of the function of that name.
            Some(unsafe {
                mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkGetDeviceProcAddr>(function)
            })
        });
        let get_device_proc_addr = get_device_proc_addr
            .ok_or_else(|| misuse("`get_instance_proc_addr` finds no functions for `instance`"))?;
        // SAFETY: as above, for the device.
        let of_device = |name: &CStr| unsafe { get_device_proc_addr(self.device, name.as_ptr()) };

        let has_labels =
            self.has_debug_utils && of_instance(c"vkCmdBeginDebugUtilsLabelEXT").is_some();
        // SAFETY: each loader gives the function of the name that it is asked for, or null, and
        // `features` follows the header's rule.
        unsafe {
            Ok(Context {
                instance: ash::Instance::load_with(
                    |name| address(of_instance(name)),
                    self.instance,
                ),
                physical_device: self.physical_device,
                device: ash::Device::load_with(|name| address(of_device(name)), self.device),
                enabled_features: (!self.skip_feature_check)
                    .then(|| features::enabled(self.features)),
                api_version: (self.api_version != 0).then_some(self.api_version),
                pipeline_cache: self.pipeline_cache,
                subgroup_size: (self.required_subgroup_size != 0)
                    .then_some(self.required_subgroup_size),
                debug_utils: has_labels
                    .then(|| debug_utils::DeviceFn::load(|name| address(of_instance(name)))),
            })
        }
    }
}
