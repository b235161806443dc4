// Queries the first Vulkan device, links a shader for it, runs the shader and checks the result.
// It then sorts the offsets, from the greatest down.
#include <spirv_group_vulkan.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { COUNT = 100 };

static const char SOURCE[] =
    "@group(0) @binding(0) var<storage, read_write> data: array<u32>;\n"
    "@compute @workgroup_size(100)\n"
    "fn main(@builtin(local_invocation_index) i: u32) { data[i] = workgroupExclusiveAdd(data[i]); }";

static void check(SpirvGroupError *error) {
  if (!error) return;
  const char *help = spirv_group_error_help(error);
  fprintf(stderr, "%s\n%s\n", spirv_group_error_message(error), help ? help : "");
  spirv_group_error_free(error);
  exit(1);
}

#define VK(call) \
  if ((call) < 0) fprintf(stderr, "failed: %s\n", #call), exit(1)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

static SpirvGroupOutput *link_for(VkPhysicalDevice gpu, const VkPhysicalDeviceFeatures *enabled) {
  VkPhysicalDeviceSubgroupProperties subgroups = {TYPE(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)};
  VkPhysicalDeviceProperties2 all = {TYPE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &subgroups};
  vkGetPhysicalDeviceProperties2(gpu, &all);

  SpirvGroupOptions *options = spirv_group_options_new();
  SpirvGroupOutput *linked;
  check(spirv_group_options_set_vulkan(options, &all.properties, &subgroups, enabled, NULL));
  // The instance below asks for Vulkan 1.1, whatever the device has.
  check(spirv_group_options_set(options, "target-env", "vulkan1.1"));
  check(spirv_group_link(SOURCE, strlen(SOURCE), "offsets.wgsl", options, &linked));
  spirv_group_options_free(options);
  return linked;
}

static uint32_t compute_family(VkPhysicalDevice gpu) {
  VkQueueFamilyProperties families[16];
  uint32_t count = 16, family = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families);
  while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
  return family;
}

static VkDeviceMemory host_memory(VkPhysicalDevice gpu, VkDevice device, VkBuffer buffer) {
  const VkFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties kinds;
  VkMemoryRequirements needs;
  vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  // Vulkan guarantees that there is one.
  uint32_t kind = 0;
  while (!(needs.memoryTypeBits >> kind & 1) || (kinds.memoryTypes[kind].propertyFlags & wanted) != wanted) kind++;
  VkDeviceMemory memory;
  VK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size,
                                                      .memoryTypeIndex = kind}, NULL, &memory));
  VK(vkBindBufferMemory(device, buffer, memory, 0));
  return memory;
}

// Runs the recorder's plan, or with none the pipeline.
static void submit(VkDevice device, uint32_t family, const SpirvGroupRecorder *recorder, VkPipeline pipeline, VkPipelineLayout layout,
                   VkDescriptorSet set) {
  VkCommandPool pool;
  VkCommandBuffer commands;
  VkQueue queue;
  VK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = family}, NULL, &pool));
  VK(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
                                                                     .commandPool = pool, .commandBufferCount = 1}, &commands));
  VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
  if (recorder) {
    spirv_group_recorder_record(recorder, commands);
  } else {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
  }
  VkMemoryBarrier to_host = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT, .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
  VK(vkEndCommandBuffer(commands));
  vkGetDeviceQueue(device, family, 0, &queue);
  VK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands}, VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(queue));
  vkDestroyCommandPool(device, pool, NULL);
}

static void run(VkDevice device, uint32_t family, const SpirvGroupOutput *linked, VkBuffer buffer) {
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkShaderModule module;
  VkDescriptorSetLayout bindings;
  VkPipelineLayout layout;
  VkPipeline pipeline;
  VkDescriptorPool pool;
  VkDescriptorSet set;
  VK(vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO),
      .codeSize = spirv_group_output_size(linked), .pCode = spirv_group_output_words(linked)}, NULL, &module));
  VK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
      .bindingCount = 1, .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}}, NULL, &bindings));
  VK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO),
      .setLayoutCount = 1, .pSetLayouts = &bindings}, NULL, &layout));
  VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &(VkComputePipelineCreateInfo){TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main"}}, NULL, &pipeline));
  VK(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){TYPE(DESCRIPTOR_POOL_CREATE_INFO),
      .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){type, 1}}, NULL, &pool));
  VK(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
      .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &bindings}, &set));
  vkUpdateDescriptorSets(device, 1, &(VkWriteDescriptorSet){TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .descriptorCount = 1,
      .descriptorType = type, .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}}, 0, NULL);
  submit(device, family, NULL, pipeline, layout, set);
  vkDestroyDescriptorPool(device, pool, NULL);
  vkDestroyPipeline(device, pipeline, NULL);
  vkDestroyPipelineLayout(device, layout, NULL);
  vkDestroyDescriptorSetLayout(device, bindings, NULL);
  vkDestroyShaderModule(device, module, NULL);
}

static void sort(VkPhysicalDevice gpu, VkDevice device, uint32_t family, VkBuffer keys) {
  const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  VkBuffer count;
  uint32_t *word;
  VK(vkCreateBuffer(device, &(VkBufferCreateInfo){TYPE(BUFFER_CREATE_INFO), .size = 4, .usage = usage}, NULL, &count));
  VkDeviceMemory memory = host_memory(gpu, device, count);
  VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&word));
  *word = COUNT;

  SpirvGroupPlan *plan;
  SpirvGroupRecorder recorder;
  const SpirvGroupVulkanBuffer buffers[] = {{"keys", keys, 4 * COUNT, usage}, {"count", count, 4, usage}};
  check(spirv_group_plan("{\"algorithm\": \"sort\", \"type\": \"u32\", \"max_count\": 100, \"descending\": true}", NULL, &plan));
  if (!spirv_group_recorder_create(&recorder, gpu, device, plan, buffers, 2)) fputs(recorder.error, stderr), exit(1);
  submit(device, family, &recorder, VK_NULL_HANDLE, VK_NULL_HANDLE, VK_NULL_HANDLE);
  spirv_group_recorder_destroy(&recorder);
  spirv_group_plan_free(plan);
  vkDestroyBuffer(device, count, NULL);
  vkFreeMemory(device, memory, NULL);
}

int main(void) {
  VkInstance instance;
  VkPhysicalDevice gpu;
  uint32_t gpus = 1;
  VK(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO),
      .pApplicationInfo = &(VkApplicationInfo){TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_1}}, NULL, &instance));
  VK(vkEnumeratePhysicalDevices(instance, &gpus, &gpu));
  if (gpus == 0) return fputs("there is no Vulkan device\n", stderr), 1;

  const VkPhysicalDeviceFeatures enabled = {0};
  const uint32_t family = compute_family(gpu);
  VkDevice device;
  VkBuffer buffer;
  uint32_t *data;
  VK(vkCreateDevice(gpu, &(VkDeviceCreateInfo){TYPE(DEVICE_CREATE_INFO), .pEnabledFeatures = &enabled, .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = family,
                                                      .queueCount = 1, .pQueuePriorities = &(float){1}}}, NULL, &device));
  VK(vkCreateBuffer(device, &(VkBufferCreateInfo){TYPE(BUFFER_CREATE_INFO), .size = COUNT * sizeof *data,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT}, NULL, &buffer));
  VkDeviceMemory memory = host_memory(gpu, device, buffer);
  VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&data));
  for (uint32_t i = 0; i < COUNT; i++) data[i] = i * 7 % 23;

  SpirvGroupOutput *linked = link_for(gpu, &enabled);
  run(device, family, linked, buffer);
  spirv_group_output_free(linked);

  int right = 0;
  for (uint32_t i = 0, sum = 0; i < COUNT; sum += i++ * 7 % 23) right += data[i] == sum;
  printf("%d of %d offsets are right\n", right, COUNT);
  sort(gpu, device, family, buffer);
  int sorted = 0;
  for (uint32_t i = 0, sum = 0; i < COUNT; sum += i++ * 7 % 23) sorted += data[COUNT - 1 - i] == sum;
  printf("%d of %d are then in order\n", sorted, COUNT);
  vkDestroyBuffer(device, buffer, NULL);
  vkFreeMemory(device, memory, NULL);
  vkDestroyDevice(device, NULL);
  vkDestroyInstance(instance, NULL);
  return right != COUNT || sorted != COUNT;
}
