//! Vulkan's feature structures, addressed by the names that a link report uses.
//!
//! A feature that is core in a later version of Vulkan needs its extension in an earlier one.

use ash::{ext, khr, vk};
use std::{collections::BTreeSet, ffi::CStr};

/// A device's version and extensions.
pub struct Offer {
    pub api_version: u32,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Offer {
    pub fn new(instance: &ash::Instance, device: vk::PhysicalDevice, api_version: u32) -> Self {
        // SAFETY: `device` came from `instance`.
        let extensions = unsafe { instance.enumerate_device_extension_properties(device) };
        Self { api_version, extensions: extensions.unwrap_or_default() }
    }

    pub fn has(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }

    /// Whether the device has an extension, or the version in which that extension became core.
    pub fn has_from(&self, version: u32, name: &CStr) -> bool {
        self.api_version >= version || self.has(name)
    }
}

#[derive(Default)]
pub struct Features {
    core: vk::PhysicalDeviceFeatures,
    storage16: vk::PhysicalDevice16BitStorageFeatures<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    narrow: vk::PhysicalDeviceShaderFloat16Int8Features<'static>,
    extended: vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures<'static>,
    model: vk::PhysicalDeviceVulkanMemoryModelFeatures<'static>,
    maintenance: vk::PhysicalDeviceMaintenance4Features<'static>,
    control: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
    rotate: vk::PhysicalDeviceShaderSubgroupRotateFeaturesKHR<'static>,
}

impl Features {
    /// Each feature, with the extension that it needs on this device.
    fn flags(
        &mut self,
        offer: &Offer,
    ) -> Vec<(&'static str, &mut vk::Bool32, Option<&'static CStr>)> {
        let before_1_3 = |name| Some(name).filter(|_| offer.api_version < vk::API_VERSION_1_3);
        let mut flags = vec![
            ("shaderInt16", &mut self.core.shader_int16, None),
            ("shaderInt64", &mut self.core.shader_int64, None),
            ("shaderFloat64", &mut self.core.shader_float64, None),
            ("storageBuffer16BitAccess", &mut self.storage16.storage_buffer16_bit_access, None),
            (
                "maintenance4",
                &mut self.maintenance.maintenance4,
                before_1_3(khr::maintenance4::NAME),
            ),
            (
                "subgroupSizeControl",
                &mut self.control.subgroup_size_control,
                before_1_3(ext::subgroup_size_control::NAME),
            ),
            (
                "workgroupMemoryExplicitLayout",
                &mut self.layout.workgroup_memory_explicit_layout,
                Some(khr::workgroup_memory_explicit_layout::NAME),
            ),
            (
                "shaderSubgroupRotate",
                &mut self.rotate.shader_subgroup_rotate,
                Some(khr::shader_subgroup_rotate::NAME),
            ),
            (
                "shaderSubgroupRotateClustered",
                &mut self.rotate.shader_subgroup_rotate_clustered,
                Some(khr::shader_subgroup_rotate::NAME),
            ),
        ];
        let Self { v12, narrow, model, .. } = self;
        // Each of these has a flag in Vulkan 1.2's structure, and another in its extension's.
        let promoted = [
            (
                "shaderInt8",
                &mut v12.shader_int8,
                &mut narrow.shader_int8,
                khr::shader_float16_int8::NAME,
            ),
            (
                "shaderFloat16",
                &mut v12.shader_float16,
                &mut narrow.shader_float16,
                khr::shader_float16_int8::NAME,
            ),
            (
                "shaderSubgroupExtendedTypes",
                &mut v12.shader_subgroup_extended_types,
                &mut self.extended.shader_subgroup_extended_types,
                khr::shader_subgroup_extended_types::NAME,
            ),
            (
                "vulkanMemoryModel",
                &mut v12.vulkan_memory_model,
                &mut model.vulkan_memory_model,
                khr::vulkan_memory_model::NAME,
            ),
            (
                "vulkanMemoryModelDeviceScope",
                &mut v12.vulkan_memory_model_device_scope,
                &mut model.vulkan_memory_model_device_scope,
                khr::vulkan_memory_model::NAME,
            ),
        ];
        let is_core = offer.api_version >= vk::API_VERSION_1_2;
        flags.extend(promoted.map(|(name, core_flag, extension_flag, extension)| {
            if is_core { (name, core_flag, None) } else { (name, extension_flag, Some(extension)) }
        }));
        flags.push(("subgroupBroadcastDynamicId", &mut v12.subgroup_broadcast_dynamic_id, None));
        flags
    }

    /// The features of these names, and the extensions that a device needs for them.
    pub fn named(names: &[String], offer: &Offer) -> (Self, Vec<&'static CStr>) {
        let mut features = Self::default();
        let mut extensions = BTreeSet::new();
        for (name, flag, extension) in features.flags(offer) {
            let is_wanted = names.iter().any(|wanted| wanted == name);
            *flag = is_wanted.into();
            extensions.extend(extension.filter(|_| is_wanted));
        }
        let sets_float_mode = names
            .iter()
            .any(|name| name.starts_with("shaderRounding") || name.starts_with("shaderSignedZero"));
        extensions.extend(
            (sets_float_mode && offer.api_version < vk::API_VERSION_1_2)
                .then_some(khr::shader_float_controls::NAME),
        );
        // A device that is not fully conformant must be told that its user knows.
        extensions.extend(Some(khr::portability_subset::NAME).filter(|name| offer.has(name)));
        (features, extensions.into_iter().collect())
    }

    /// The names of the features that a device has.
    pub fn supported(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        offer: &Offer,
    ) -> BTreeSet<String> {
        let mut features = Self::default();
        let mut chain = features.chain(offer.api_version, &|name| offer.has(name));
        // SAFETY: the chain holds only structures that the device defines.
        unsafe { instance.get_physical_device_features2(device, &mut chain) };
        features.core = chain.features;
        let present = features.flags(offer).into_iter().filter(|(_, flag, _)| **flag == vk::TRUE);
        present.map(|(name, ..)| name.to_owned()).collect()
    }

    /// Chains the structures that the version defines, and those of the extensions that `has` accepts.
    pub fn chain(
        &mut self,
        api_version: u32,
        has: &dyn Fn(&CStr) -> bool,
    ) -> vk::PhysicalDeviceFeatures2<'_> {
        let is_1_2 = api_version >= vk::API_VERSION_1_2;
        let is_1_3 = api_version >= vk::API_VERSION_1_3;
        let links: [(bool, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 9] = [
            (true, &mut self.storage16),
            (is_1_2, &mut self.v12),
            (!is_1_2 && has(khr::shader_float16_int8::NAME), &mut self.narrow),
            (!is_1_2 && has(khr::shader_subgroup_extended_types::NAME), &mut self.extended),
            (!is_1_2 && has(khr::vulkan_memory_model::NAME), &mut self.model),
            (is_1_3 || has(khr::maintenance4::NAME), &mut self.maintenance),
            (is_1_3 || has(ext::subgroup_size_control::NAME), &mut self.control),
            (has(khr::workgroup_memory_explicit_layout::NAME), &mut self.layout),
            (has(khr::shader_subgroup_rotate::NAME), &mut self.rotate),
        ];
        let defined = links.into_iter().filter(|(is_defined, _)| *is_defined);
        defined
            .fold(vk::PhysicalDeviceFeatures2::default().features(self.core), |chain, (_, link)| {
                chain.push_next(link)
            })
    }
}
