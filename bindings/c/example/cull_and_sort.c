// Keeps the visible depths, and sorts them. It needs no linker, since it loads two stored plans:
//   spirv-group plan compact --type f32 --max-count 100000 -o compact
//   spirv-group plan sort --type f32 --max-count 100000 -o sort
#include <spirv_group_vulkan.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100000 };

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define VK(call) require((call) >= VK_SUCCESS, #call)

static void require(bool is_true, const char *step) {
  if (is_true) return;
  fprintf(stderr, "failed: %s\n", step);
  exit(1);
}

static void check(SpirvGroupError *error) { require(!error, spirv_group_error_message(error)); }

static SpirvGroupVulkanDevice open_device(uint32_t *family) {
  SpirvGroupVulkanDevice gpu = {.get_instance_proc_addr = vkGetInstanceProcAddr, .api_version = VK_API_VERSION_1_1};
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = gpu.api_version};
  VkInstanceCreateInfo instance = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  VK(vkCreateInstance(&instance, NULL, &gpu.instance));
  VK(vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &gpu.physical_device));

  VkQueueFamilyProperties families[16];
  vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical_device, &(uint32_t){16}, families);
  while (!(families[*family].queueFlags & VK_QUEUE_COMPUTE_BIT)) ++*family;
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = *family, .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VK(vkCreateDevice(gpu.physical_device, &device, NULL, &gpu.device));
  return gpu;
}

// An engine would use device-local memory, and copy. This example maps every buffer to stay short.
static VkBuffer make_buffer(const SpirvGroupVulkanDevice *gpu, VkDeviceSize size, void *mapping) {
  VkBuffer buffer;
  VkBufferCreateInfo create = {TYPE(BUFFER_CREATE_INFO), .size = size, .usage = SPIRV_GROUP_VULKAN_SCRATCH_USAGE};
  VK(vkCreateBuffer(gpu->device, &create, NULL, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu->device, buffer, &needs);

  VkPhysicalDeviceMemoryProperties memories;
  vkGetPhysicalDeviceMemoryProperties(gpu->physical_device, &memories);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits & 1u << type) ||
         !(memories.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) {
    type++;
  }
  VkDeviceMemory memory;
  VkMemoryAllocateInfo allocate = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size, .memoryTypeIndex = type};
  VK(vkAllocateMemory(gpu->device, &allocate, NULL, &memory));
  VK(vkBindBufferMemory(gpu->device, buffer, memory, 0));
  if (mapping) VK(vkMapMemory(gpu->device, memory, 0, size, 0, mapping));
  return buffer;
}

static SpirvGroupVulkanRecorder *load_recorder(const SpirvGroupVulkanDevice *gpu, const char *folder) {
  SpirvGroupPlan *plan;
  SpirvGroupVulkanRecorder *recorder;
  check(spirv_group_plan_load(folder, &plan));
  check(spirv_group_vulkan_create(gpu, plan, &recorder));
  spirv_group_plan_free(plan);
  return recorder;
}

int main(void) {
  // Create.
  uint32_t family = 0;
  const SpirvGroupVulkanDevice gpu = open_device(&family);
  SpirvGroupVulkanRecorder *compact = load_recorder(&gpu, "compact");
  SpirvGroupVulkanRecorder *sort = load_recorder(&gpu, "sort");
  VkDeviceSize scratch_bytes = spirv_group_vulkan_scratch_bytes(compact);
  if (scratch_bytes < spirv_group_vulkan_scratch_bytes(sort)) scratch_bytes = spirv_group_vulkan_scratch_bytes(sort);

  float *depths;
  uint32_t *flags;
  float *visible;
  VkDrawIndirectCommand *draw;
  const VkDeviceSize bytes = COUNT * sizeof(float);
  const VkBuffer depth_buffer = make_buffer(&gpu, bytes, &depths);
  const VkBuffer flag_buffer = make_buffer(&gpu, bytes, &flags);
  const VkBuffer visible_buffer = make_buffer(&gpu, bytes, &visible);
  const VkBuffer draw_buffer = make_buffer(&gpu, sizeof *draw, &draw);
  const VkBuffer scratch = make_buffer(&gpu, scratch_bytes, NULL);
  for (int i = 0; i < COUNT; i++) {
    depths[i] = (float)(i * 7919 % COUNT - COUNT / 2);
    flags[i] = depths[i] >= 0;
  }
  *draw = (VkDrawIndirectCommand){.vertexCount = 6};

  // The compaction writes its count into the draw's arguments, and the sort reads it there.
  const VkDeviceSize instances = offsetof(VkDrawIndirectCommand, instanceCount);
  const SpirvGroupVulkanArgument compact_arguments[] = {
      {.name = "input", .buffer = depth_buffer, .size = bytes},
      {.name = "flags", .buffer = flag_buffer, .size = bytes},
      {.name = "count", .is_count = true, .count = COUNT},
      {.name = "output", .buffer = visible_buffer, .size = bytes},
      {.name = "kept", .buffer = draw_buffer, .offset = instances, .size = 4},
      {.name = "scratch", .buffer = scratch, .size = scratch_bytes},
  };
  const SpirvGroupVulkanArgument sort_arguments[] = {
      {.name = "keys", .buffer = visible_buffer, .size = bytes},
      {.name = "count", .buffer = draw_buffer, .offset = instances, .size = 4},
      {.name = "scratch", .buffer = scratch, .size = scratch_bytes},
  };
  SpirvGroupVulkanBound *bound_compact;
  SpirvGroupVulkanBound *bound_sort;
  check(spirv_group_vulkan_bind(compact, compact_arguments, 6, &bound_compact));
  check(spirv_group_vulkan_bind(sort, sort_arguments, 3, &bound_sort));

  // Record.
  VkCommandPool pool;
  VkCommandPoolCreateInfo create_pool = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = family};
  VK(vkCreateCommandPool(gpu.device, &create_pool, NULL, &pool));
  VkCommandBuffer commands;
  VkCommandBufferAllocateInfo allocate = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
  VK(vkAllocateCommandBuffers(gpu.device, &allocate, &commands));
  VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
  check(spirv_group_vulkan_record(bound_compact, commands, NULL));
  check(spirv_group_vulkan_record(bound_sort, commands, NULL));

  // Synchronise. A draw would name the stages DRAW_INDIRECT and VERTEX_SHADER in place of HOST.
  VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                             .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
  VK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(gpu.device, family, 0, &queue);
  VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
  VK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(queue));

  // Read back.
  uint32_t in_order = 0;
  for (uint32_t i = 0; i < draw->instanceCount; i++) in_order += visible[i] == (float)i;
  printf("%u depths are visible, and %u are in order\n", draw->instanceCount, in_order);

  spirv_group_vulkan_bound_free(bound_compact);
  spirv_group_vulkan_bound_free(bound_sort);
  spirv_group_vulkan_free(compact);
  spirv_group_vulkan_free(sort);
}
