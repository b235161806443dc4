// Follows a plan of spirv_group.h on Vulkan. MIT OR Apache-2.0.
#ifndef SPIRV_GROUP_VULKAN_H
#define SPIRV_GROUP_VULKAN_H

#include <spirv_group.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan.h>

// More than any plan has of buffers, of steps, or of bindings in a step.
enum { SPIRV_GROUP_MAX_PARTS = 16 };

// One of the caller's buffers, by its name in the plan, with the size and the usage that it was made with.
typedef struct SpirvGroupVulkanBuffer {
  const char *name;
  VkBuffer buffer;
  VkDeviceSize size;
  VkBufferUsageFlags usage;
} SpirvGroupVulkanBuffer;

typedef struct SpirvGroupRecorder {
  // Why it could not be made.
  char error[160];
  VkDevice device;
  const SpirvGroupBuffer *wanted;
  const SpirvGroupStep *steps;
  size_t buffer_count, step_count;
  VkBuffer buffers[SPIRV_GROUP_MAX_PARTS];
  VkDeviceMemory memories[SPIRV_GROUP_MAX_PARTS];
  // A step that repeats the last one's module has none of these, and uses that one's.
  VkDescriptorSetLayout set_layouts[SPIRV_GROUP_MAX_PARTS];
  VkPipelineLayout layouts[SPIRV_GROUP_MAX_PARTS];
  VkPipeline pipelines[SPIRV_GROUP_MAX_PARTS];
  VkDescriptorSet sets[SPIRV_GROUP_MAX_PARTS];
  VkDescriptorPool pool;
} SpirvGroupRecorder;

#define SPIRV_GROUP_FAIL(...) return snprintf(r->error, sizeof r->error, __VA_ARGS__), false
#define SPIRV_GROUP_TRY(call) \
  for (VkResult result = (call); result < 0;) SPIRV_GROUP_FAIL("%.28s... gave %d", #call, (int)result)
// Declares a structure of zeros, in a way that C and C++ both take.
#define SPIRV_GROUP_INFO(type, name, tag) \
  type name; \
  memset(&name, 0, sizeof name); \
  name.sType = VK_STRUCTURE_TYPE_##tag

static inline bool spirv_group_make_scratch(SpirvGroupRecorder *r, VkPhysicalDevice gpu, size_t at) {
  SPIRV_GROUP_INFO(VkBufferCreateInfo, buffer, BUFFER_CREATE_INFO);
  buffer.size = r->wanted[at].bytes;
  buffer.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  SPIRV_GROUP_TRY(vkCreateBuffer(r->device, &buffer, NULL, &r->buffers[at]));
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetBufferMemoryRequirements(r->device, r->buffers[at], &needs);
  vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
  SPIRV_GROUP_INFO(VkMemoryAllocateInfo, memory, MEMORY_ALLOCATE_INFO);
  memory.allocationSize = needs.size;
  // Vulkan guarantees that there is one.
  while (!(needs.memoryTypeBits >> memory.memoryTypeIndex & 1) ||
         !(kinds.memoryTypes[memory.memoryTypeIndex].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
    memory.memoryTypeIndex++;
  SPIRV_GROUP_TRY(vkAllocateMemory(r->device, &memory, NULL, &r->memories[at]));
  SPIRV_GROUP_TRY(vkBindBufferMemory(r->device, r->buffers[at], r->memories[at], 0));
  return true;
}

static inline bool spirv_group_take_buffer(SpirvGroupRecorder *r, const SpirvGroupVulkanBuffer *given, size_t count, size_t at) {
  const char *name = r->wanted[at].name;
  const SpirvGroupVulkanBuffer *own = given, *end = given + count;
  while (own < end && strcmp(own->name, name)) own++;
  if (own == end) SPIRV_GROUP_FAIL("the buffer `%s` is missing", name);
  for (const SpirvGroupVulkanBuffer *other = given; other < end; other++)
    if (other != own && other->buffer == own->buffer) SPIRV_GROUP_FAIL("the buffer `%s` is also given as `%s`", name, other->name);
  if (own->size < r->wanted[at].bytes)
    SPIRV_GROUP_FAIL("the buffer `%s` has %llu bytes, and needs %llu", name, (unsigned long long)own->size, (unsigned long long)r->wanted[at].bytes);
  if (!(own->usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)) SPIRV_GROUP_FAIL("the buffer `%s` lacks the usage STORAGE_BUFFER", name);
  r->buffers[at] = own->buffer;
  return true;
}

static inline bool spirv_group_compile(SpirvGroupRecorder *r, size_t at) {
  const SpirvGroupStep *step = &r->steps[at];
  if (!step->words) SPIRV_GROUP_FAIL("the plan's modules are not binary SPIR-V");
  VkDescriptorSetLayoutBinding bindings[SPIRV_GROUP_MAX_PARTS];
  for (size_t own = 0; own < step->binding_count; own++) {
    VkDescriptorSetLayoutBinding binding = {step->bindings[own].binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    bindings[own] = binding;
  }
  SPIRV_GROUP_INFO(VkDescriptorSetLayoutCreateInfo, set, DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  set.bindingCount = (uint32_t)step->binding_count, set.pBindings = bindings;
  SPIRV_GROUP_TRY(vkCreateDescriptorSetLayout(r->device, &set, NULL, &r->set_layouts[at]));
  SPIRV_GROUP_INFO(VkPipelineLayoutCreateInfo, layout, PIPELINE_LAYOUT_CREATE_INFO);
  layout.setLayoutCount = 1, layout.pSetLayouts = &r->set_layouts[at];
  SPIRV_GROUP_TRY(vkCreatePipelineLayout(r->device, &layout, NULL, &r->layouts[at]));
  SPIRV_GROUP_INFO(VkShaderModuleCreateInfo, module, SHADER_MODULE_CREATE_INFO);
  module.codeSize = step->size, module.pCode = step->words;
  SPIRV_GROUP_INFO(VkComputePipelineCreateInfo, pipeline, COMPUTE_PIPELINE_CREATE_INFO);
  pipeline.layout = r->layouts[at], pipeline.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  pipeline.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT, pipeline.stage.pName = step->entry_point;
  SPIRV_GROUP_TRY(vkCreateShaderModule(r->device, &module, NULL, &pipeline.stage.module));
  VkResult compiled = vkCreateComputePipelines(r->device, VK_NULL_HANDLE, 1, &pipeline, NULL, &r->pipelines[at]);
  vkDestroyShaderModule(r->device, pipeline.stage.module, NULL);
  if (compiled < 0) SPIRV_GROUP_FAIL("the driver cannot compile `%s`: %d", step->entry_point, (int)compiled);
  return true;
}

static inline bool spirv_group_bind(SpirvGroupRecorder *r, size_t at, const VkDescriptorSetLayout *layout) {
  SPIRV_GROUP_INFO(VkDescriptorSetAllocateInfo, set, DESCRIPTOR_SET_ALLOCATE_INFO);
  set.descriptorPool = r->pool, set.descriptorSetCount = 1, set.pSetLayouts = layout;
  SPIRV_GROUP_TRY(vkAllocateDescriptorSets(r->device, &set, &r->sets[at]));
  for (size_t number = 0; number < r->steps[at].binding_count; number++) {
    const SpirvGroupBinding *own = &r->steps[at].bindings[number];
    VkDescriptorBufferInfo part = {r->buffers[own->buffer], own->offset, r->wanted[own->buffer].bytes - own->offset};
    SPIRV_GROUP_INFO(VkWriteDescriptorSet, write, WRITE_DESCRIPTOR_SET);
    write.dstSet = r->sets[at], write.dstBinding = own->binding, write.descriptorCount = 1;
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, write.pBufferInfo = &part;
    vkUpdateDescriptorSets(r->device, 1, &write, 0, NULL);
  }
  return true;
}

// Makes the pipelines and the scratch, for these buffers. If it cannot, it gives false, and `error` says
// why. Destroy the recorder either way. The plan must outlive it.
static inline bool spirv_group_recorder_create(SpirvGroupRecorder *r, VkPhysicalDevice gpu, VkDevice device, const SpirvGroupPlan *plan,
                                               const SpirvGroupVulkanBuffer *buffers, size_t count) {
  memset(r, 0, sizeof *r);
  r->device = device;
  r->wanted = spirv_group_plan_buffers(plan, &r->buffer_count), r->steps = spirv_group_plan_steps(plan, &r->step_count);
  if (!plan || r->buffer_count > SPIRV_GROUP_MAX_PARTS || r->step_count > SPIRV_GROUP_MAX_PARTS) SPIRV_GROUP_FAIL("the plan is null, or newer than this header");
  for (size_t at = 0; at < r->buffer_count; at++)
    if (!(r->wanted[at].is_scratch ? spirv_group_make_scratch(r, gpu, at) : spirv_group_take_buffer(r, buffers, count, at))) return false;
  VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, SPIRV_GROUP_MAX_PARTS * SPIRV_GROUP_MAX_PARTS};
  SPIRV_GROUP_INFO(VkDescriptorPoolCreateInfo, pool, DESCRIPTOR_POOL_CREATE_INFO);
  pool.maxSets = SPIRV_GROUP_MAX_PARTS, pool.poolSizeCount = 1, pool.pPoolSizes = &size;
  SPIRV_GROUP_TRY(vkCreateDescriptorPool(device, &pool, NULL, &r->pool));
  for (size_t at = 0, owner = 0; at < r->step_count; at++) {
    if (r->steps[at].words != r->steps[owner].words) owner = at;
    if ((owner == at && !spirv_group_compile(r, at)) || !spirv_group_bind(r, at, &r->set_layouts[owner])) return false;
  }
  return true;
}

static inline void spirv_group_barrier(VkCommandBuffer commands) {
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  SPIRV_GROUP_INFO(VkMemoryBarrier, barrier, MEMORY_BARRIER);
  barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT, barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

// Records the plan after any earlier dispatches and transfers, and allocates nothing. Put your own
// barrier between it and whatever reads the results.
static inline void spirv_group_recorder_record(const SpirvGroupRecorder *r, VkCommandBuffer commands) {
  spirv_group_barrier(commands);
  for (size_t at = 0; at < r->buffer_count; at++)
    if (r->wanted[at].initial_count) vkCmdUpdateBuffer(commands, r->buffers[at], 0, 4 * r->wanted[at].initial_count, r->wanted[at].initial);
  for (size_t at = 0, owner = 0; at < r->step_count; at++) {
    const SpirvGroupStep *step = &r->steps[at];
    if (r->pipelines[at]) owner = at;
    spirv_group_barrier(commands);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, r->pipelines[owner]);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, r->layouts[owner], 0, 1, &r->sets[at], 0, NULL);
    if (step->is_indirect) vkCmdDispatchIndirect(commands, r->buffers[step->indirect_buffer], step->indirect_offset);
    else vkCmdDispatch(commands, step->workgroups[0], step->workgroups[1], step->workgroups[2]);
  }
}

static inline void spirv_group_recorder_destroy(SpirvGroupRecorder *r) {
  vkDestroyDescriptorPool(r->device, r->pool, NULL);
  for (size_t at = 0; at < SPIRV_GROUP_MAX_PARTS; at++) {
    vkDestroyPipeline(r->device, r->pipelines[at], NULL);
    vkDestroyPipelineLayout(r->device, r->layouts[at], NULL);
    vkDestroyDescriptorSetLayout(r->device, r->set_layouts[at], NULL);
    if (r->buffers[at] && r->wanted[at].is_scratch) vkDestroyBuffer(r->device, r->buffers[at], NULL);
    vkFreeMemory(r->device, r->memories[at], NULL);
  }
}

#undef SPIRV_GROUP_FAIL
#undef SPIRV_GROUP_TRY
#undef SPIRV_GROUP_INFO
#endif
