// An OpenCL layer under which every kernel takes at most 64 invocations, whatever the device's limit.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

// The layer or driver below this one.
static const cl_icd_dispatch *next;
// This layer's functions. The loader fills in the entries that are left null.
static cl_icd_dispatch overrides;

static cl_int kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size, void *value, size_t *written) {
  cl_int status = next->clGetKernelWorkGroupInfo(kernel, device, name, size, value, written);
  if (value && name == CL_KERNEL_WORK_GROUP_SIZE) *(size_t *)value = 64;
  return status;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *written) {
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  if (written) *written = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *layer_entries, const cl_icd_dispatch **layer) {
  next = target;
  overrides.clGetKernelWorkGroupInfo = kernel_info;
  *layer_entries = sizeof overrides / sizeof(void *);
  *layer = &overrides;
  return CL_SUCCESS;
}
