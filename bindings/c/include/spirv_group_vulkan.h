// Follows a plan of spirv_group.h on Vulkan. MIT OR Apache-2.0.
//
// - The rules at the top of spirv_group.h hold here too. A recorder is for one thread at a time.
// - These functions are in libspirv_group. They are also in the small libspirv_group_recorder, which
//   has no linker, and takes its plans from spirv_group_plan_load or spirv_group_plan_from_files.
// - Neither library links to Vulkan. They call it through the pointers that you give, so this header
//   also compiles under VK_NO_PROTOTYPES.
#ifndef SPIRV_GROUP_VULKAN_H
#define SPIRV_GROUP_VULKAN_H

#include <spirv_group.h>
#include <vulkan/vulkan.h>

#ifdef __cplusplus
extern "C" {
#endif

// A plan's pipelines. It serves any buffers.
typedef struct SpirvGroupVulkanRecorder SpirvGroupVulkanRecorder;

// A recorder's descriptor sets for some buffers.
typedef struct SpirvGroupVulkanBound SpirvGroupVulkanBound;

// Your device. Start from zeros: the fields after the first four are optional.
typedef struct SpirvGroupVulkanDevice {
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  PFN_vkGetInstanceProcAddr get_instance_proc_addr;
  PFN_vkGetDeviceProcAddr get_device_proc_addr;
  // The version that the instance was made with. 0 stands for the physical device's.
  uint32_t api_version;
  // The chain of features that the device was made with. Null stands for none, which is all that a
  // plan needs unless its `device_features` lists some.
  const VkPhysicalDeviceFeatures2 *features;
  VkPipelineCache pipeline_cache;
  // For a plan that was made with --subgroup-size. The device needs `subgroupSizeControl`.
  uint32_t required_subgroup_size;
  // The instance has VK_EXT_debug_utils, so labels can be recorded.
  bool has_debug_utils;
  // Do not read `features`: you have enabled what the plan needs.
  bool skip_feature_check;
} SpirvGroupVulkanDevice;

// What to use as one buffer: a range, or for a count a plain number.
typedef struct SpirvGroupVulkanArgument {
  // Its name in the plan, or in the plan's source, or "scratch".
  const char *name;
  VkBuffer buffer;
  // A multiple of the device's alignment for storage or uniform buffers, and for scratch of 256. A
  // buffer of up to 256 bytes, such as a count, may be at any multiple of 4. It is then copied, so it
  // needs the usage TRANSFER_SRC, and TRANSFER_DST too if the plan writes it.
  VkDeviceSize offset;
  // In bytes, and not VK_WHOLE_SIZE.
  VkDeviceSize size;
  // What the buffer was made with. If it is 0, it is not checked.
  VkBufferUsageFlags usage;
  // Use `count`, which must not be past the plan's capacity, in place of a buffer.
  bool is_count;
  uint32_t count;
} SpirvGroupVulkanArgument;

// The usage that a buffer needs to be given as "scratch".
#define SPIRV_GROUP_VULKAN_SCRATCH_USAGE                                       \
  (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | \
   VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)

// What a debugger or a profiler sees of one recording. Each part is optional.
typedef struct SpirvGroupVulkanAnnotations {
  const char *label;
  // The queries `first_timestamp` and the next, which you have reset, get the times before and after.
  VkQueryPool timestamp_pool;
  uint32_t first_timestamp;
} SpirvGroupVulkanAnnotations;

// Checks the plan's features and limits against the device, and compiles its pipelines. The device
// must outlive the recorder, but the plan need not.
SpirvGroupError *spirv_group_vulkan_create(const SpirvGroupVulkanDevice *device, const SpirvGroupPlan *plan,
                                           SpirvGroupVulkanRecorder **recorder);

// Changes a capacity, such as "max_count", and compiles nothing. What was bound before stays as it is.
SpirvGroupError *spirv_group_vulkan_resize(SpirvGroupVulkanRecorder *recorder, const char *capacity, uint32_t value);

// The least size of one of your buffers at the present capacities, or 0 if the plan has no such buffer.
VkDeviceSize spirv_group_vulkan_buffer_bytes(const SpirvGroupVulkanRecorder *recorder, const char *name);

// The least size of "scratch". Any number of recorders can share one on the same queue.
VkDeviceSize spirv_group_vulkan_scratch_bytes(const SpirvGroupVulkanRecorder *recorder);

// Makes descriptor sets for these arguments, or names one that is wrong. If none is "scratch", the
// recorder allocates scratch of its own, once for each size.
SpirvGroupError *spirv_group_vulkan_bind(SpirvGroupVulkanRecorder *recorder, const SpirvGroupVulkanArgument *arguments,
                                         size_t argument_count, SpirvGroupVulkanBound **bound);

// Records the plan outside a render pass, after a barrier against all earlier commands. It allocates
// nothing, and changes the compute pipeline and descriptor sets. `annotations` may be null. To read
// the results, add a barrier from VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT and VK_ACCESS_SHADER_WRITE_BIT.
SpirvGroupError *spirv_group_vulkan_record(const SpirvGroupVulkanBound *bound, VkCommandBuffer commands,
                                           const SpirvGroupVulkanAnnotations *annotations);

// Call this only when the commands that it recorded have finished.
void spirv_group_vulkan_bound_free(SpirvGroupVulkanBound *bound);

// What was bound from the recorder stays usable.
void spirv_group_vulkan_free(SpirvGroupVulkanRecorder *recorder);

#ifdef __cplusplus
}
#endif

#ifndef VK_NO_PROTOTYPES
#include <spirv_group_vulkan_simple.h>
#endif

#endif
