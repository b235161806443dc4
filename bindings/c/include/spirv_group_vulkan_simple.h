// The short form of the Vulkan recorder, for a program that links to the Vulkan loader and runs a plan
// on one set of whole buffers. Include spirv_group_vulkan.h to get it. MIT OR Apache-2.0.
#ifndef SPIRV_GROUP_VULKAN_SIMPLE_H
#define SPIRV_GROUP_VULKAN_SIMPLE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One of your buffers, by its name in the plan, with the size and the usage that it was made with.
typedef struct SpirvGroupVulkanBuffer {
  const char *name;
  VkBuffer buffer;
  VkDeviceSize size;
  VkBufferUsageFlags usage;
} SpirvGroupVulkanBuffer;

typedef struct SpirvGroupRecorder {
  // Why it could not be made.
  char error[160];
  SpirvGroupVulkanBound *bound;
} SpirvGroupRecorder;

// Stands in for vkGetInstanceProcAddr, since the short form is given no instance.
static inline VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL spirv_group_linked_function(VkInstance instance, const char *name) {
  (void)instance;
#define SPIRV_GROUP_OFFER(function) \
  if (strcmp(name, #function) == 0) return (PFN_vkVoidFunction)function
  SPIRV_GROUP_OFFER(vkGetDeviceProcAddr);
  SPIRV_GROUP_OFFER(vkGetPhysicalDeviceMemoryProperties);
  SPIRV_GROUP_OFFER(vkGetPhysicalDeviceProperties);
  SPIRV_GROUP_OFFER(vkGetPhysicalDeviceProperties2);
#undef SPIRV_GROUP_OFFER
  return NULL;
}

// Makes the pipelines and the scratch, for these buffers. If it cannot, it gives false, and `error` says
// why. Destroy the recorder either way.
static inline bool spirv_group_recorder_create(SpirvGroupRecorder *recorder, VkPhysicalDevice gpu, VkDevice device,
                                               const SpirvGroupPlan *plan, const SpirvGroupVulkanBuffer *buffers, size_t count) {
  memset(recorder, 0, sizeof *recorder);
  SpirvGroupVulkanDevice target;
  memset(&target, 0, sizeof target);
  target.physical_device = gpu;
  target.device = device;
  target.get_instance_proc_addr = spirv_group_linked_function;
  target.skip_feature_check = true;

  SpirvGroupVulkanArgument *arguments = (SpirvGroupVulkanArgument *)calloc(count, sizeof *arguments);
  for (size_t i = 0; arguments && i < count; i++) {
    arguments[i].name = buffers[i].name;
    arguments[i].buffer = buffers[i].buffer;
    arguments[i].size = buffers[i].size;
    arguments[i].usage = buffers[i].usage;
  }
  SpirvGroupVulkanRecorder *pipelines = NULL;
  SpirvGroupError *error = spirv_group_vulkan_create(&target, plan, &pipelines);
  if (!error) error = spirv_group_vulkan_bind(pipelines, arguments, count, &recorder->bound);
  if (error) snprintf(recorder->error, sizeof recorder->error, "%s", spirv_group_error_message(error));
  spirv_group_error_free(error);
  spirv_group_vulkan_free(pipelines);
  free(arguments);
  return recorder->bound != NULL;
}

// Records the plan after all earlier commands, and allocates nothing. Put your own barrier between it
// and whatever reads the results.
static inline void spirv_group_recorder_record(const SpirvGroupRecorder *recorder, VkCommandBuffer commands) {
  spirv_group_error_free(spirv_group_vulkan_record(recorder->bound, commands, NULL));
}

static inline void spirv_group_recorder_destroy(SpirvGroupRecorder *recorder) {
  spirv_group_vulkan_bound_free(recorder->bound);
  recorder->bound = NULL;
}

#endif
