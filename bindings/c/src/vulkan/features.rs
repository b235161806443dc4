//! Reads the features that a device was made with, under the names that a plan uses.

use ash::vk::{self, TaggedStructure};

/// For a structure of one of the listed types, gives each feature's name and its flag.
macro_rules! flags_of {
    ($structure:expr, { $($type:ident { $($name:literal: $($field:ident).+,)* })* }) => {
        match (*$structure).s_type {
            $(vk::$type::STRUCTURE_TYPE => {
                let features = &*$structure.cast::<vk::$type>();
                vec![$(($name, features.$($field).+)),*]
            })*
            _ => Vec::new(),
        }
    };
}

/// The names of the features that are set in a chain of structures, which may be null.
pub unsafe fn enabled(chain: *const vk::PhysicalDeviceFeatures2) -> Vec<String> {
    let mut names = Vec::new();
    let mut structure = chain.cast::<vk::BaseInStructure>();
    while !structure.is_null() {
        // SAFETY: each structure of a Vulkan chain is of the type that its first field names.
        unsafe {
            let set = flags(structure).into_iter().filter(|(_, flag)| *flag != vk::FALSE);
            names.extend(set.map(|(name, _)| name.to_owned()));
            structure = (*structure).p_next;
        }
    }
    names
}

unsafe fn flags(structure: *const vk::BaseInStructure) -> Vec<(&'static str, vk::Bool32)> {
    // SAFETY: the structure is of the type that its first field names.
    unsafe {
        flags_of!(structure, {
            PhysicalDeviceFeatures2 {
                "shaderInt16": features.shader_int16,
                "shaderInt64": features.shader_int64,
                "shaderFloat64": features.shader_float64,
            }
            PhysicalDeviceVulkan11Features {
                "storageBuffer16BitAccess": storage_buffer16_bit_access,
                "uniformAndStorageBuffer16BitAccess": uniform_and_storage_buffer16_bit_access,
                "storageInputOutput16": storage_input_output16,
            }
            PhysicalDevice16BitStorageFeatures {
                "storageBuffer16BitAccess": storage_buffer16_bit_access,
                "uniformAndStorageBuffer16BitAccess": uniform_and_storage_buffer16_bit_access,
                "storageInputOutput16": storage_input_output16,
            }
            PhysicalDeviceVulkan12Features {
                "shaderInt8": shader_int8,
                "shaderFloat16": shader_float16,
                "shaderSubgroupExtendedTypes": shader_subgroup_extended_types,
                "subgroupBroadcastDynamicId": subgroup_broadcast_dynamic_id,
                "vulkanMemoryModel": vulkan_memory_model,
                "vulkanMemoryModelDeviceScope": vulkan_memory_model_device_scope,
            }
            PhysicalDeviceShaderFloat16Int8Features {
                "shaderInt8": shader_int8,
                "shaderFloat16": shader_float16,
            }
            PhysicalDeviceShaderSubgroupExtendedTypesFeatures {
                "shaderSubgroupExtendedTypes": shader_subgroup_extended_types,
            }
            PhysicalDeviceVulkanMemoryModelFeatures {
                "vulkanMemoryModel": vulkan_memory_model,
                "vulkanMemoryModelDeviceScope": vulkan_memory_model_device_scope,
            }
            PhysicalDeviceVulkan13Features {
                "maintenance4": maintenance4,
            }
            PhysicalDeviceMaintenance4Features {
                "maintenance4": maintenance4,
            }
            PhysicalDeviceShaderSubgroupRotateFeaturesKHR {
                "shaderSubgroupRotate": shader_subgroup_rotate,
            }
        })
    }
}
