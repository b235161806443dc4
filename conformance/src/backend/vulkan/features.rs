//! Vulkan's feature structures, addressed by the names that a link report uses.

use ash::{khr::workgroup_memory_explicit_layout, vk};
use std::{collections::BTreeSet, ffi::c_char};

#[derive(Default)]
pub struct Features {
    core: vk::PhysicalDeviceFeatures,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
}

impl Features {
    fn flags(&mut self) -> [(&'static str, &mut vk::Bool32); 11] {
        [
            ("shaderInt8", &mut self.v12.shader_int8),
            ("shaderInt16", &mut self.core.shader_int16),
            ("shaderInt64", &mut self.core.shader_int64),
            ("shaderFloat16", &mut self.v12.shader_float16),
            ("shaderFloat64", &mut self.core.shader_float64),
            ("shaderSubgroupExtendedTypes", &mut self.v12.shader_subgroup_extended_types),
            ("vulkanMemoryModel", &mut self.v12.vulkan_memory_model),
            ("vulkanMemoryModelDeviceScope", &mut self.v12.vulkan_memory_model_device_scope),
            ("maintenance4", &mut self.v13.maintenance4),
            ("subgroupSizeControl", &mut self.v13.subgroup_size_control),
            ("workgroupMemoryExplicitLayout", &mut self.layout.workgroup_memory_explicit_layout),
        ]
    }

    pub fn named(names: &[String]) -> Self {
        let mut features = Self::default();
        for (name, flag) in features.flags() {
            *flag = names.iter().any(|wanted| wanted == name).into();
        }
        features
    }

    pub fn supported(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        api_version: u32,
    ) -> BTreeSet<String> {
        // SAFETY: `device` came from `instance`.
        let extensions = unsafe { instance.enumerate_device_extension_properties(device) };
        let has_layout = extensions.unwrap_or_default().iter().any(|extension| {
            extension.extension_name_as_c_str() == Ok(workgroup_memory_explicit_layout::NAME)
        });
        let mut features = Self::default();
        let mut chain = features.chain(api_version, has_layout);
        // SAFETY: the chain holds only structures that the device defines.
        unsafe { instance.get_physical_device_features2(device, &mut chain) };
        features.core = chain.features;
        let present = features.flags().into_iter().filter(|(_, flag)| **flag == vk::TRUE);
        present.map(|(name, _)| name.to_owned()).collect()
    }

    pub fn extensions(&self) -> Vec<*const c_char> {
        let wanted = self.layout.workgroup_memory_explicit_layout == vk::TRUE;
        wanted.then_some(workgroup_memory_explicit_layout::NAME.as_ptr()).into_iter().collect()
    }

    pub fn chain(&mut self, api_version: u32, layout: bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
        if api_version >= vk::API_VERSION_1_2 {
            chain = chain.push_next(&mut self.v12);
        }
        if api_version >= vk::API_VERSION_1_3 {
            chain = chain.push_next(&mut self.v13);
        }
        if layout {
            chain = chain.push_next(&mut self.layout);
        }
        chain
    }
}
