//! Asks a physical device for what the runner needs to know of it.

use super::features::{Features, Offer};
use crate::backend::device::{Backend, DeviceInfo};
use ash::{ext, khr, vk};
use std::ffi::CStr;

/// Each class of subgroup operation, by its name in a report.
const OPERATIONS: [(vk::SubgroupFeatureFlags, &str); 9] = [
    (vk::SubgroupFeatureFlags::BASIC, "basic"),
    (vk::SubgroupFeatureFlags::VOTE, "vote"),
    (vk::SubgroupFeatureFlags::ARITHMETIC, "arithmetic"),
    (vk::SubgroupFeatureFlags::BALLOT, "ballot"),
    (vk::SubgroupFeatureFlags::SHUFFLE, "shuffle"),
    (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, "shuffle-relative"),
    (vk::SubgroupFeatureFlags::CLUSTERED, "clustered"),
    (vk::SubgroupFeatureFlags::QUAD, "quad"),
    (vk::SubgroupFeatureFlags::ROTATE_KHR, "rotate"),
];

/// Vulkan's subgroup sizes are the powers of two up to 128.
const WIDTHS: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

/// A device's properties. A structure that the device does not define stays at its defaults.
#[derive(Default)]
struct Properties {
    subgroup: vk::PhysicalDeviceSubgroupProperties<'static>,
    driver: vk::PhysicalDeviceDriverProperties<'static>,
    floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    size_control: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
}

impl Properties {
    fn query(instance: &ash::Instance, device: vk::PhysicalDevice, offer: &Offer) -> Self {
        let mut properties = Self::default();
        let mut chain =
            vk::PhysicalDeviceProperties2::default().push_next(&mut properties.subgroup);
        if offer.has_from(vk::API_VERSION_1_2, khr::driver_properties::NAME) {
            chain = chain.push_next(&mut properties.driver);
        }
        if offer.has_from(vk::API_VERSION_1_2, khr::shader_float_controls::NAME) {
            chain = chain.push_next(&mut properties.floats);
        }
        if offer.has_from(vk::API_VERSION_1_3, ext::subgroup_size_control::NAME) {
            chain = chain.push_next(&mut properties.size_control);
        }
        // SAFETY: the chain holds only structures that the device defines.
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        properties
    }

    fn has_several_widths(&self) -> bool {
        self.size_control.min_subgroup_size < self.size_control.max_subgroup_size
    }

    fn widths(&self) -> Vec<u32> {
        if !self.has_several_widths() {
            return vec![self.subgroup.subgroup_size];
        }
        let offered = self.size_control.min_subgroup_size..=self.size_control.max_subgroup_size;
        WIDTHS.into_iter().filter(|width| offered.contains(width)).collect()
    }

    fn operations(&self) -> Vec<String> {
        let supported = self.subgroup.supported_operations;
        let classes = OPERATIONS.into_iter().filter(|(flag, _)| supported.contains(*flag));
        classes.map(|(_, name)| name.to_owned()).collect()
    }

    /// A report lists these among the features, although nobody enables them.
    fn float_modes(&self) -> impl Iterator<Item = String> {
        let floats = &self.floats;
        let modes = [
            ("shaderRoundingModeRTEFloat16", floats.shader_rounding_mode_rte_float16),
            ("shaderRoundingModeRTEFloat32", floats.shader_rounding_mode_rte_float32),
            ("shaderRoundingModeRTEFloat64", floats.shader_rounding_mode_rte_float64),
            (
                "shaderSignedZeroInfNanPreserveFloat16",
                floats.shader_signed_zero_inf_nan_preserve_float16,
            ),
            (
                "shaderSignedZeroInfNanPreserveFloat32",
                floats.shader_signed_zero_inf_nan_preserve_float32,
            ),
            (
                "shaderSignedZeroInfNanPreserveFloat64",
                floats.shader_signed_zero_inf_nan_preserve_float64,
            ),
        ];
        modes.into_iter().filter(|(_, flag)| *flag == vk::TRUE).map(|(name, _)| name.to_owned())
    }
}

/// Describes a device of Vulkan 1.1 or later. It has `max_pinned_subgroups` if and only if it has
/// several subgroup sizes and a pipeline may ask for one.
pub fn describe(
    instance: &ash::Instance,
    device: vk::PhysicalDevice,
    base: &vk::PhysicalDeviceProperties,
    offer: &Offer,
) -> DeviceInfo {
    let properties = Properties::query(instance, device, offer);
    let mut features = Features::supported(instance, device, offer);
    features.extend(properties.float_modes());

    let size_control = &properties.size_control;
    let can_require_width = properties.has_several_widths()
        && features.contains("subgroupSizeControl")
        && size_control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
    let driver_name = text(properties.driver.driver_name_as_c_str());
    let driver_details = text(properties.driver.driver_info_as_c_str());
    DeviceInfo {
        backend: Backend::Vulkan,
        name: text(base.device_name_as_c_str()),
        driver: format!("{driver_name} {driver_details}").trim().to_owned(),
        vendor_id: Some(base.vendor_id),
        is_cpu: base.device_type == vk::PhysicalDeviceType::CPU,
        spirv_minor: match vk::api_version_minor(base.api_version) {
            1 => 3,
            2 => 5,
            _ => 6,
        },
        subgroup_sizes: properties.widths(),
        subgroup_operations: properties.operations(),
        features,
        max_invocations: base.limits.max_compute_work_group_invocations,
        max_pinned_subgroups: can_require_width
            .then_some(size_control.max_compute_workgroup_subgroups),
        chooses_width: properties.has_several_widths() && !can_require_width,
        max_shape: base.limits.max_compute_work_group_size,
        shared_memory_bytes: base.limits.max_compute_shared_memory_size,
    }
}

fn text<E>(name: Result<&CStr, E>) -> String {
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}
