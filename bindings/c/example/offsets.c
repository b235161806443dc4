// Queries the first Vulkan device, links a shader for it, runs the shader and checks the result.
// It then plans a sort, and puts the offsets in order from the greatest down.
#include <spirv_group_vulkan.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100 };

static const char SOURCE[] =
    "@group(0) @binding(0) var<storage, read_write> data: array<u32>;\n"
    "@compute @workgroup_size(100)\n"
    "fn main(@builtin(local_invocation_index) i: u32) { data[i] = workgroupExclusiveAdd(data[i]); }";
static const VkBufferUsageFlags USAGE = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
// The device is made with no optional features, and the linker is told so.
static const VkPhysicalDeviceFeatures ENABLED_FEATURES = {0};

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define VK(call) require((call) >= VK_SUCCESS, #call)

static void require(bool is_true, const char *step) {
  if (is_true) return;
  fprintf(stderr, "failed: %s\n", step);
  exit(1);
}

static void check(SpirvGroupError *error) {
  if (!error) return;
  const char *help = spirv_group_error_help(error);
  fprintf(stderr, "%s\n%s\n", spirv_group_error_message(error), help ? help : "");
  spirv_group_error_free(error);
  exit(1);
}

typedef struct Gpu {
  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
} Gpu;

// A buffer that the host can read and write.
typedef struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  uint32_t *words;
} Buffer;

static uint32_t compute_family(VkPhysicalDevice physical) {
  VkQueueFamilyProperties families[16];
  uint32_t count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  uint32_t family = 0;
  while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
  return family;
}

static Gpu open_gpu(void) {
  Gpu gpu;
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo instance = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  VK(vkCreateInstance(&instance, NULL, &gpu.instance));
  uint32_t device_count = 1;
  VK(vkEnumeratePhysicalDevices(gpu.instance, &device_count, &gpu.physical));
  require(device_count > 0, "finding a Vulkan device");

  const uint32_t family = compute_family(gpu.physical);
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = family, .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO), .pEnabledFeatures = &ENABLED_FEATURES, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
  VK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
  vkGetDeviceQueue(gpu.device, family, 0, &gpu.queue);
  VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = family};
  VK(vkCreateCommandPool(gpu.device, &pool, NULL, &gpu.pool));
  return gpu;
}

static Buffer make_buffer(const Gpu *gpu, uint32_t word_count) {
  Buffer buffer;
  VkBufferCreateInfo create = {TYPE(BUFFER_CREATE_INFO), .size = 4 * word_count, .usage = USAGE};
  VK(vkCreateBuffer(gpu->device, &create, NULL, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);

  // Vulkan guarantees that some type of memory is coherent with the host.
  VkPhysicalDeviceMemoryProperties memories;
  vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memories);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits & 1u << type) ||
         !(memories.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) {
    type++;
  }
  VkMemoryAllocateInfo allocate = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size, .memoryTypeIndex = type};
  VK(vkAllocateMemory(gpu->device, &allocate, NULL, &buffer.memory));
  VK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
  VK(vkMapMemory(gpu->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer.words));
  return buffer;
}

static void free_buffer(const Gpu *gpu, Buffer buffer) {
  vkDestroyBuffer(gpu->device, buffer.handle, NULL);
  vkFreeMemory(gpu->device, buffer.memory, NULL);
}

static VkCommandBuffer begin_commands(const Gpu *gpu) {
  VkCommandBuffer commands;
  VkCommandBufferAllocateInfo allocate = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = gpu->pool, .commandBufferCount = 1};
  VK(vkAllocateCommandBuffers(gpu->device, &allocate, &commands));
  VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
  return commands;
}

// Runs the commands, and makes what their shaders wrote visible to the host.
static void finish_commands(const Gpu *gpu, VkCommandBuffer commands) {
  VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                             .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
  VK(vkEndCommandBuffer(commands));
  VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
  VK(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(gpu->queue));
}

// The options that suit the device.
static SpirvGroupOptions *options_for(const Gpu *gpu) {
  VkPhysicalDeviceSubgroupProperties subgroups = {TYPE(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)};
  VkPhysicalDeviceProperties2 chain = {TYPE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &subgroups};
  vkGetPhysicalDeviceProperties2(gpu->physical, &chain);

  SpirvGroupOptions *options = spirv_group_options_new();
  check(spirv_group_options_set_vulkan(options, &chain.properties, &subgroups, &ENABLED_FEATURES, NULL));
  // The instance asks for Vulkan 1.1, whatever the device has.
  check(spirv_group_options_set(options, "target-env", "vulkan1.1"));
  return options;
}

static VkPipeline link_pipeline(const Gpu *gpu, const SpirvGroupOptions *options, VkPipelineLayout layout) {
  SpirvGroupOutput *linked;
  check(spirv_group_link(SOURCE, strlen(SOURCE), "offsets.wgsl", options, &linked));
  VkShaderModule module;
  VkShaderModuleCreateInfo create_module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = spirv_group_output_size(linked),
                                            .pCode = spirv_group_output_words(linked)};
  VK(vkCreateShaderModule(gpu->device, &create_module, NULL, &module));
  spirv_group_output_free(linked);

  VkPipeline pipeline;
  VkPipelineShaderStageCreateInfo stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                           .module = module, .pName = "main"};
  VkComputePipelineCreateInfo create = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout, .stage = stage};
  VK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &create, NULL, &pipeline));
  vkDestroyShaderModule(gpu->device, module, NULL);
  return pipeline;
}

// Replaces the sizes in a buffer with their offsets.
static void scan(const Gpu *gpu, const SpirvGroupOptions *options, VkBuffer data) {
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkDescriptorSetLayout set_layout;
  VkDescriptorSetLayoutBinding binding = {.descriptorType = type, .descriptorCount = 1, .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayoutCreateInfo create_set_layout = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1, .pBindings = &binding};
  VK(vkCreateDescriptorSetLayout(gpu->device, &create_set_layout, NULL, &set_layout));
  VkPipelineLayout layout;
  VkPipelineLayoutCreateInfo create_layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout};
  VK(vkCreatePipelineLayout(gpu->device, &create_layout, NULL, &layout));
  VkPipeline pipeline = link_pipeline(gpu, options, layout);

  VkDescriptorPool pool;
  VkDescriptorPoolCreateInfo create_pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 1,
                                            .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
  VK(vkCreateDescriptorPool(gpu->device, &create_pool, NULL, &pool));
  VkDescriptorSet set;
  VkDescriptorSetAllocateInfo allocate = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = pool, .descriptorSetCount = 1,
                                          .pSetLayouts = &set_layout};
  VK(vkAllocateDescriptorSets(gpu->device, &allocate, &set));
  VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .descriptorCount = 1, .descriptorType = type,
                                .pBufferInfo = &(VkDescriptorBufferInfo){data, 0, VK_WHOLE_SIZE}};
  vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);

  VkCommandBuffer commands = begin_commands(gpu);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  finish_commands(gpu, commands);

  vkDestroyDescriptorPool(gpu->device, pool, NULL);
  vkDestroyPipeline(gpu->device, pipeline, NULL);
  vkDestroyPipelineLayout(gpu->device, layout, NULL);
  vkDestroyDescriptorSetLayout(gpu->device, set_layout, NULL);
}

// Sorts a buffer with the short form of the recorder. cull_and_sort.c shows the full one.
static void sort(const Gpu *gpu, const SpirvGroupOptions *options, VkBuffer keys) {
  Buffer count = make_buffer(gpu, 1);
  count.words[0] = COUNT;

  SpirvGroupPlan *plan;
  check(spirv_group_plan("{\"algorithm\": \"sort\", \"type\": \"u32\", \"max_count\": 100, \"descending\": true}", options, &plan));
  SpirvGroupRecorder recorder;
  const SpirvGroupVulkanBuffer buffers[] = {{"keys", keys, 4 * COUNT, USAGE}, {"count", count.handle, 4, USAGE}};
  require(spirv_group_recorder_create(&recorder, gpu->physical, gpu->device, plan, buffers, 2), recorder.error);

  VkCommandBuffer commands = begin_commands(gpu);
  spirv_group_recorder_record(&recorder, commands);
  finish_commands(gpu, commands);

  spirv_group_recorder_destroy(&recorder);
  spirv_group_plan_free(plan);
  free_buffer(gpu, count);
}

int main(void) {
  const Gpu gpu = open_gpu();
  SpirvGroupOptions *options = options_for(&gpu);
  Buffer data = make_buffer(&gpu, COUNT);
  uint32_t expected[COUNT];
  for (uint32_t i = 0; i < COUNT; i++) {
    data.words[i] = i * 7 % 23;
    expected[i] = i == 0 ? 0 : expected[i - 1] + data.words[i - 1];
  }

  scan(&gpu, options, data.handle);
  int right = 0;
  for (int i = 0; i < COUNT; i++) right += data.words[i] == expected[i];
  printf("%d of %d offsets are right\n", right, COUNT);

  sort(&gpu, options, data.handle);
  int in_order = 0;
  for (int i = 0; i < COUNT; i++) in_order += data.words[i] == expected[COUNT - 1 - i];
  printf("%d of %d are then in order\n", in_order, COUNT);

  free_buffer(&gpu, data);
  spirv_group_options_free(options);
  vkDestroyCommandPool(gpu.device, gpu.pool, NULL);
  vkDestroyDevice(gpu.device, NULL);
  vkDestroyInstance(gpu.instance, NULL);
  return right != COUNT || in_order != COUNT;
}
