// Loads the OpenCL layer over a pretend driver, passes it the module on standard input, and writes
// to standard output the module that the driver was given. The environment describes the driver:
//
//   VERSION, IL_VERSION, EXTENSIONS   its answers to clGetDeviceInfo
//   COLLECTIVES                       0 or 1 for each device; unset, the question is not understood
//   REFUSES_LINKED                    if set, it takes no module but the application's own
//   KHR                               if set, the module goes through clCreateProgramWithILKHR
#undef NDEBUG
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char module[1 << 20];
// The handles of devices are addresses in this array, and any other object is `handle`.
static char device_handles[2];
static char handle;

static cl_int answer(const void *data, size_t size, void *value, size_t *written) {
  if (!data) return CL_INVALID_VALUE;
  if (value) memcpy(value, data, size);
  if (written) *written = size;
  return CL_SUCCESS;
}

static cl_int answer_from(const char *variable, void *value, size_t *written) {
  const char *text = getenv(variable);
  return answer(text, text ? strlen(text) + 1 : 0, value, written);
}

static cl_int device_info(cl_device_id device, cl_device_info question, size_t room, void *value, size_t *written) {
  const char *collectives = getenv("COLLECTIVES");
  const cl_bool has_collectives = collectives && collectives[(char *)device - device_handles] == '1';
  const void *platform = &handle;
  switch (question) {
    case CL_DEVICE_VERSION: return answer_from("VERSION", value, written);
    case CL_DEVICE_IL_VERSION: return answer_from("IL_VERSION", value, written);
    case CL_DEVICE_EXTENSIONS: return answer_from("EXTENSIONS", value, written);
    case CL_DEVICE_PLATFORM: return answer(&platform, sizeof platform, value, written);
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      return answer(collectives ? &has_collectives : NULL, sizeof has_collectives, value, written);
    default: return CL_INVALID_VALUE;
  }
}

static cl_int context_info(cl_context context, cl_context_info question, size_t room, void *value, size_t *written) {
  const char *collectives = getenv("COLLECTIVES");
  const void *devices[] = {&device_handles[0], &device_handles[1]};
  return answer(devices, (collectives ? strlen(collectives) : 1) * sizeof *devices, value, written);
}

static cl_program take_module(const void *il, size_t size, cl_int *status) {
  *status = getenv("REFUSES_LINKED") && il != module ? CL_INVALID_VALUE : CL_SUCCESS;
  if (*status != CL_SUCCESS) return NULL;
  fwrite(il, 1, size, stdout);
  return (cl_program)&handle;
}

static cl_program create_program(cl_context context, const void *il, size_t size, cl_int *status) {
  assert(!getenv("KHR"));
  return take_module(il, size, status);
}

static cl_program create_program_khr(cl_context context, const void *il, size_t size, cl_int *status) {
  assert(getenv("KHR"));
  return take_module(il, size, status);
}

static void *extension_address(cl_platform_id platform, const char *name) {
  return getenv("KHR") && strcmp(name, "clCreateProgramWithILKHR") == 0 ? (void *)create_program_khr : NULL;
}

int main(int argument_count, char **arguments) {
  const cl_icd_dispatch driver = {
      .clGetDeviceInfo = device_info,
      .clGetContextInfo = context_info,
      .clCreateProgramWithIL = create_program,
      .clGetExtensionFunctionAddressForPlatform = extension_address,
  };
  void *library = dlopen(arguments[1], RTLD_NOW);
  assert(library);
  const pfn_clInitLayer initialise = (pfn_clInitLayer)dlsym(library, "clInitLayer");
  const cl_icd_dispatch *layer;
  cl_uint entries;
  assert(initialise(sizeof driver / sizeof(void *), &driver, &entries, &layer) == CL_SUCCESS);

  // The layer must not offer the extension's function where the driver has none.
  void *khr = layer->clGetExtensionFunctionAddressForPlatform((cl_platform_id)&handle, "clCreateProgramWithILKHR");
  assert((khr != NULL) == (getenv("KHR") != NULL));
  const clCreateProgramWithILKHR_fn create = khr ? (clCreateProgramWithILKHR_fn)khr : layer->clCreateProgramWithIL;

  const size_t size = fread(module, 1, sizeof module, stdin);
  cl_int status = CL_OUT_OF_RESOURCES;
  assert(create((cl_context)&handle, module, size, &status) && status == CL_SUCCESS);
}
