// Tests the Vulkan recorder as an engine uses it: with no prototypes, no linker and one buffer for
// everything. Any objection of the validation layer fails it. test-recorder makes the plans.
#undef NDEBUG
#define VK_NO_PROTOTYPES
#include <assert.h>
#include <dlfcn.h>
#include <spirv_group_vulkan.h>
#include <stdio.h>
#include <string.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CALL(function) ((PFN_##function)gpu.get_instance_proc_addr(gpu.instance, #function))
#define VK(function, ...) assert(CALL(function)(__VA_ARGS__) >= VK_SUCCESS)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

// The one buffer is cut into regions of this many bytes. The last four are scratch.
enum { REGION = 1 << 18, REGIONS = 8 };

static SpirvGroupVulkanDevice gpu = {.api_version = VK_API_VERSION_1_1, .has_debug_utils = true};
static VkBuffer arena;
static char *mapping;
static VkCommandBuffer commands;
static int pipelines_made;
static int labels_begun;
static int allocations;
static PFN_vkGetInstanceProcAddr loader;

static VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                           const VkDebugUtilsMessengerCallbackDataEXT *data, void *user) {
  fprintf(stderr, "%s\n", data->pMessage);
  assert(!"the validation layer objected");
}

// These three count what the recorder does through the caller's function pointers.
static VkResult counting_create(VkDevice device, VkPipelineCache cache, uint32_t count, const VkComputePipelineCreateInfo *create,
                                const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
  assert(cache == gpu.pipeline_cache);
  pipelines_made++;
  return CALL(vkCreateComputePipelines)(device, cache, count, create, allocator, pipelines);
}

static VkResult counting_allocate(VkDevice device, const VkMemoryAllocateInfo *allocate, const VkAllocationCallbacks *allocator,
                                  VkDeviceMemory *memory) {
  allocations++;
  return CALL(vkAllocateMemory)(device, allocate, allocator, memory);
}

static void counting_label(VkCommandBuffer buffer, const VkDebugUtilsLabelEXT *label) {
  labels_begun += strcmp(label->pLabelName, "first") == 0;
  ((PFN_vkCmdBeginDebugUtilsLabelEXT)loader(gpu.instance, "vkCmdBeginDebugUtilsLabelEXT"))(buffer, label);
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name) {
  return strcmp(name, "vkCmdBeginDebugUtilsLabelEXT") == 0 ? (PFN_vkVoidFunction)counting_label : loader(instance, name);
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name) {
  if (strcmp(name, "vkCreateComputePipelines") == 0) return (PFN_vkVoidFunction)counting_create;
  if (strcmp(name, "vkAllocateMemory") == 0) return (PFN_vkVoidFunction)counting_allocate;
  return CALL(vkGetDeviceProcAddr)(device, name);
}

// SwiftShader has one queue family and one type of memory.
static void open_device(void) {
  loader = (PFN_vkGetInstanceProcAddr)dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr");
  gpu.get_instance_proc_addr = instance_function;
  gpu.get_device_proc_addr = device_function;
  const char *layer = "VK_LAYER_KHRONOS_validation";
  const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = gpu.api_version};
  VkInstanceCreateInfo instance = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application, .enabledLayerCount = 1,
                                   .ppEnabledLayerNames = &layer, .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
  VK(vkCreateInstance, &instance, NULL, &gpu.instance);
  VkDebugUtilsMessengerEXT messenger;
  VkDebugUtilsMessengerCreateInfoEXT listen = {TYPE(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT), .pfnUserCallback = on_message,
                                               .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                               .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT};
  VK(vkCreateDebugUtilsMessengerEXT, gpu.instance, &listen, NULL, &messenger);
  VK(vkEnumeratePhysicalDevices, gpu.instance, &(uint32_t){1}, &gpu.physical_device);
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VK(vkCreateDevice, gpu.physical_device, &device, NULL, &gpu.device);
  VK(vkCreatePipelineCache, gpu.device, &(VkPipelineCacheCreateInfo){TYPE(PIPELINE_CACHE_CREATE_INFO)}, NULL, &gpu.pipeline_cache);

  VkBufferCreateInfo buffer = {TYPE(BUFFER_CREATE_INFO), .size = REGIONS * REGION,
                               .usage = SPIRV_GROUP_VULKAN_SCRATCH_USAGE | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
  VK(vkCreateBuffer, gpu.device, &buffer, NULL, &arena);
  VkMemoryRequirements needs;
  CALL(vkGetBufferMemoryRequirements)(gpu.device, arena, &needs);
  VkDeviceMemory memory;
  VK(vkAllocateMemory, gpu.device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size}, NULL, &memory);
  VK(vkBindBufferMemory, gpu.device, arena, memory, 0);
  VK(vkMapMemory, gpu.device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&mapping);
  memset(mapping, 0xa5, REGIONS * REGION);

  VkCommandPool pool;
  VkCommandPoolCreateInfo create_pool = {TYPE(COMMAND_POOL_CREATE_INFO), .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
  VK(vkCreateCommandPool, gpu.device, &create_pool, NULL, &pool);
  VkCommandBufferAllocateInfo allocate = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
  VK(vkAllocateCommandBuffers, gpu.device, &allocate, &commands);
}

static void begin(void) { VK(vkBeginCommandBuffer, commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}); }

static void finish(void) {
  VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT, .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  CALL(vkCmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
  VK(vkEndCommandBuffer, commands);
  VkQueue queue;
  CALL(vkGetDeviceQueue)(gpu.device, 0, 0, &queue);
  VK(vkQueueSubmit, queue, 1, &(VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands}, VK_NULL_HANDLE);
  VK(vkQueueWaitIdle, queue);
}

static void check(SpirvGroupError *error) {
  if (error) fprintf(stderr, "%s\n", spirv_group_error_message(error));
  assert(!error);
}

static void expect(SpirvGroupError *error, const char *phrase) {
  assert(error);
  if (!strstr(spirv_group_error_message(error), phrase)) check(error);
  spirv_group_error_free(error);
}

static SpirvGroupError *try_load(const char *folder, SpirvGroupVulkanRecorder **recorder) {
  SpirvGroupPlan *plan;
  SpirvGroupError *error = spirv_group_plan_load(folder, &plan);
  if (!error) error = spirv_group_vulkan_create(&gpu, plan, recorder);
  spirv_group_plan_free(plan);
  return error;
}

static uint32_t *words_of(int region) { return (uint32_t *)(mapping + region * REGION); }

static SpirvGroupVulkanArgument in_region(const char *name, int region, VkDeviceSize offset) {
  return (SpirvGroupVulkanArgument){.name = name, .buffer = arena, .offset = region * REGION + offset, .size = REGION - offset};
}

static SpirvGroupVulkanArgument count_of(uint32_t count) {
  return (SpirvGroupVulkanArgument){.name = "count", .is_count = true, .count = count};
}

static SpirvGroupVulkanArgument scratch(void) {
  return (SpirvGroupVulkanArgument){.name = "scratch", .buffer = arena, .offset = 4 * REGION, .size = 4 * REGION};
}

// Fills a region with numbers that count down to 1, and binds a sort of the first `count`.
static SpirvGroupVulkanBound *bind_sort(SpirvGroupVulkanRecorder *sort, int region, uint32_t count, bool lends_scratch) {
  for (uint32_t i = 0; i <= count; i++) words_of(region)[i] = count - i;
  const SpirvGroupVulkanArgument arguments[] = {in_region("keys", region, 0), count_of(count), scratch()};
  SpirvGroupVulkanBound *bound;
  check(spirv_group_vulkan_bind(sort, arguments, lends_scratch ? 3 : 2, &bound));
  return bound;
}

static void expect_sorted(int region, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) assert(words_of(region)[i] == i + 1);
  assert(words_of(region)[count] == 0);
}

static void one_recorder_serves_several_buffers_and_grows(const char *folder) {
  SpirvGroupVulkanRecorder *sort;
  check(try_load(folder, &sort));
  assert(pipelines_made > 0);
  pipelines_made = 0;
  allocations = 0;
  labels_begun = 0;
  SpirvGroupVulkanBound *bound[3];
  bound[0] = bind_sort(sort, 0, 5000, true);
  bound[1] = bind_sort(sort, 1, 777, true);
  assert(allocations == 0);

  const VkDeviceSize small_scratch = spirv_group_vulkan_scratch_bytes(sort);
  check(spirv_group_vulkan_resize(sort, "max_count", 20000));
  assert(spirv_group_vulkan_scratch_bytes(sort) > small_scratch && spirv_group_vulkan_buffer_bytes(sort, "keys") == 80000);
  bound[2] = bind_sort(sort, 2, 20000, false);
  assert(allocations == 1 && pipelines_made == 0);
  spirv_group_vulkan_free(sort);

  SpirvGroupVulkanAnnotations annotations = {.label = "first"};
  VkQueryPoolCreateInfo queries = {TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
  VK(vkCreateQueryPool, gpu.device, &queries, NULL, &annotations.timestamp_pool);
  begin();
  CALL(vkCmdResetQueryPool)(commands, annotations.timestamp_pool, 0, 2);
  for (int i = 0; i < 3; i++) check(spirv_group_vulkan_record(bound[i], commands, i == 0 ? &annotations : NULL));
  finish();

  uint64_t times[2];
  assert(CALL(vkGetQueryPoolResults)(gpu.device, annotations.timestamp_pool, 0, 2, sizeof times, times, 8, VK_QUERY_RESULT_64_BIT) == VK_SUCCESS);
  assert(times[0] < times[1] && labels_begun == 1);
  expect_sorted(0, 5000);
  expect_sorted(1, 777);
  expect_sorted(2, 20000);
  for (int i = 0; i < 3; i++) spirv_group_vulkan_bound_free(bound[i]);
}

// The source keeps what is at least a uniform threshold. The counts are neighbouring words.
static void a_source_gets_its_resources(void) {
  SpirvGroupVulkanRecorder *compact;
  check(try_load("threshold", &compact));
  for (uint32_t i = 0; i < 5000; i++) words_of(0)[i] = i;
  words_of(2)[0] = 4000;
  uint32_t *counts = memcpy(words_of(3), (uint32_t[]){7, 4500, 7, 7}, 16);
  const SpirvGroupVulkanArgument arguments[] = {in_region("input", 0, 0), in_region("output", 1, 0), in_region("threshold", 2, 0),
                                                in_region("count", 3, 4), in_region("kept", 3, 8), scratch()};
  SpirvGroupVulkanBound *bound;
  check(spirv_group_vulkan_bind(compact, arguments, LENGTH(arguments), &bound));
  begin();
  check(spirv_group_vulkan_record(bound, commands, NULL));
  finish();
  assert(memcmp(counts, (uint32_t[]){7, 4500, 500, 7}, 16) == 0);
  for (uint32_t i = 0; i < 500; i++) assert(words_of(1)[i] == 4000 + i);
  spirv_group_vulkan_bound_free(bound);
  spirv_group_vulkan_free(compact);
}

static void errors_name_their_cause(void) {
  SpirvGroupVulkanRecorder *sort;
  expect(try_load("nowhere", &sort), "cannot read nowhere/plan.json");
  expect(try_load("wgsl", &sort), "is not binary SPIR-V");
  expect(try_load("large-workgroups", &sort), "of maxComputeWorkGroupInvocations");
  expect(try_load("doubles", &sort), "needs shaderFloat64, which is not enabled");
  gpu.features = &(VkPhysicalDeviceFeatures2){TYPE(PHYSICAL_DEVICE_FEATURES_2), .features.shaderFloat64 = VK_TRUE};
  check(try_load("doubles", &sort));
  gpu.features = NULL;

  SpirvGroupVulkanArgument vertices = in_region("keys", 0, 0);
  vertices.usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
  const struct {
    SpirvGroupVulkanArgument arguments[3];
    const char *phrase;
  } cases[] = {
      {{in_region("keys", 0, 0), count_of(5001), scratch()}, "`count` is 5001, and `max_count` is 5000"},
      {{in_region("keys", 0, REGION - 256), count_of(1), scratch()}, "`keys` has 256 bytes, and needs 20000"},
      {{in_region("keys", 0, 4), count_of(1), scratch()}, "`keys` must start at a multiple of"},
      {{in_region("keys", 4, 0), count_of(1), scratch()}, "`keys` is also given as `scratch`"},
      {{in_region("colours", 0, 0), count_of(1), scratch()}, "`colours` is not in the plan"},
      {{in_region("keys", 0, 0), count_of(1), in_region("scratch", 1, REGION - 256)}, "`scratch` has 256 bytes"},
      {{vertices, count_of(1), scratch()}, "`keys` lacks the usage STORAGE_BUFFER"},
  };
  SpirvGroupVulkanBound *bound;
  for (size_t i = 0; i < LENGTH(cases); i++) expect(spirv_group_vulkan_bind(sort, cases[i].arguments, 3, &bound), cases[i].phrase);
  expect(spirv_group_vulkan_bind(sort, cases[0].arguments, 1, &bound), "`count` is missing");
  expect(spirv_group_vulkan_resize(sort, "max_count", UINT32_MAX), "`max_count` is 4294967295");
  spirv_group_vulkan_free(sort);

  SpirvGroupPlan *plan;
  expect(spirv_group_plan_from_files(&(SpirvGroupFile){"plan.json", "{}", 2}, 1, &plan), "plan.json is not a plan");
}

int main(void) {
  open_device();
  one_recorder_serves_several_buffers_and_grows("sort");
  one_recorder_serves_several_buffers_and_grows("many-steps");
  a_source_gets_its_resources();
  errors_name_their_cause();
  puts("the Vulkan recorder passed");
}
