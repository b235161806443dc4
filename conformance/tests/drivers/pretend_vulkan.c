// A Vulkan driver that passes every call to REAL_DRIVER, and imitates the kind of device that the
// environment variable PRETEND names:
//   portable: like MoltenVK, it creates a device only if the portability subset is enabled.
//   old:      it is Vulkan 1.1, so later features come only through extensions.
//   widths:   it has two subgroup sizes, and a pipeline that asks for one may have 56 subgroups.
//   fickle:   it has two subgroup sizes, and no pipeline may ask for one.
//   finite:   it does not offer to keep infinities and NaNs.
//   noisy:    it prints a validation message that has no VUID.
// In every role it refuses to create a second device, so that a test notices if the runner opens two.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

static const char SUBSET[] = "VK_KHR_portability_subset";
static VkInstance instance;
static int devices;

static int plays(const char *role) { return !strcmp(getenv("PRETEND"), role); }
static void *symbol(const char *name) { return dlsym(dlopen(getenv("REAL_DRIVER"), RTLD_NOW), name); }
#define LOOK_UP ((PFN_vkGetInstanceProcAddr)symbol("vk_icdGetInstanceProcAddr"))
#define REAL(name) ((PFN_##name)LOOK_UP(instance, #name))

// Finds a structure in a pNext chain.
static void *find(const void *chain, VkStructureType type) {
  VkBaseOutStructure *link = (VkBaseOutStructure *)chain;
  while (link && link->sType != type) link = link->pNext;
  return link;
}

static void wrapped_vkGetPhysicalDeviceProperties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *out) {
  REAL(vkGetPhysicalDeviceProperties)(gpu, out);
  if (plays("old")) out->apiVersion = VK_API_VERSION_1_1;
}

static void wrapped_vkGetPhysicalDeviceProperties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *out) {
  REAL(vkGetPhysicalDeviceProperties2)(gpu, out);
  VkPhysicalDeviceSubgroupSizeControlProperties *sizes = find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  if (sizes && (plays("widths") || plays("fickle"))) {
    sizes->minSubgroupSize = sizes->maxSubgroupSize / 2;
    sizes->maxComputeWorkgroupSubgroups = 56;
    sizes->requiredSubgroupSizeStages = plays("widths") ? VK_SHADER_STAGE_COMPUTE_BIT : 0;
  }
  VkPhysicalDeviceFloatControlsProperties *floats = find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
  if (floats && plays("finite")) floats->shaderSignedZeroInfNanPreserveFloat32 = VK_FALSE;
}

static VkResult wrapped_vkEnumerateDeviceExtensionProperties(VkPhysicalDevice gpu, const char *layer, uint32_t *count, VkExtensionProperties *out) {
  VkResult result = REAL(vkEnumerateDeviceExtensionProperties)(gpu, layer, count, out);
  if (out && plays("portable")) strcpy(out[*count - 1].extensionName, SUBSET);
  return result;
}

static VkResult wrapped_vkCreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *given, const VkAllocationCallbacks *allocator, VkDevice *device) {
  // The real driver does not know the portability subset, so that extension is left out of the request.
  const char *names[64];
  VkDeviceCreateInfo info = *given;
  info.ppEnabledExtensionNames = names;
  info.enabledExtensionCount = 0;
  for (uint32_t at = 0; at < given->enabledExtensionCount; at++)
    if (strcmp(given->ppEnabledExtensionNames[at], SUBSET)) names[info.enabledExtensionCount++] = given->ppEnabledExtensionNames[at];
  const int enables_subset = info.enabledExtensionCount != given->enabledExtensionCount;
  if (plays("portable") && !enables_subset) return VK_ERROR_EXTENSION_NOT_PRESENT;
  if (plays("old") && find(given, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)) return VK_ERROR_FEATURE_NOT_PRESENT;
  if (plays("noisy")) fputs("Validation Warning: [ BestPractices ] a message with no id\n", stderr);
  return devices++ ? VK_ERROR_TOO_MANY_OBJECTS : REAL(vkCreateDevice)(gpu, &info, allocator, device);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  *version = 5;
  return ((VkResult(*)(uint32_t *))symbol("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance given, const char *name) {
  if (given) instance = given;
#define WRAP(function) if (!strcmp(name, #function)) return (PFN_vkVoidFunction)wrapped_##function
  WRAP(vkGetPhysicalDeviceProperties);
  WRAP(vkGetPhysicalDeviceProperties2);
  WRAP(vkEnumerateDeviceExtensionProperties);
  WRAP(vkCreateDevice);
  return LOOK_UP(given, name);
}
