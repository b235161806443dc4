//! The Vulkan recorder. `include/spirv_group_vulkan.h` declares and documents all of this.

mod device;
mod features;
mod recorder;
