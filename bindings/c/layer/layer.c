// An OpenCL layer that links the collectives which a device lacks into each SPIR-V program.
//
// This file asks the devices what they have, and src/layer decides what to link. Whenever anything
// fails, the driver gets the application's own module, so the layer cannot break a working program.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "link.h"

// clCreateProgramWithIL and clCreateProgramWithILKHR both have this type.
typedef cl_program(CL_API_CALL *CreateProgram)(cl_context context, const void *il, size_t size, cl_int *status);

static const char KHR_FUNCTION[] = "clCreateProgramWithILKHR";

static struct _cl_icd_dispatch layer_dispatch;
// The next layer, or the driver.
static const struct _cl_icd_dispatch *next;

// A device's answer as a string for the caller to free. It is empty if the device gives no answer,
// and null if there is no memory.
static char *device_string(cl_device_id device, cl_device_info question) {
  size_t size = 0;
  if (next->clGetDeviceInfo(device, question, 0, NULL, &size) != CL_SUCCESS) size = 0;
  char *answer = calloc(size + 1, 1);
  if (answer && size) next->clGetDeviceInfo(device, question, size, answer, NULL);
  return answer;
}

static bool has_workgroup_collectives(cl_device_id device) {
  cl_bool is_supported = CL_FALSE;
  const cl_device_info question = CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT;
  if (next->clGetDeviceInfo(device, question, sizeof is_supported, &is_supported, NULL) == CL_SUCCESS) {
    return is_supported;
  }
  // Only OpenCL 3.0 answers that question. In 2.x they are mandatory, and in 1.x they do not exist.
  char *version = device_string(device, CL_DEVICE_VERSION);
  const bool is_version_2 = version && strstr(version, "OpenCL 2.") == version;
  free(version);
  return is_version_2;
}

// Subgroups are core from OpenCL 2.1, so a device need not list an extension for them.
static bool has_core_subgroups(cl_device_id device) {
  cl_uint most = 0;
  return next->clGetDeviceInfo(device, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof most, &most, NULL) == CL_SUCCESS && most > 0;
}

// The devices of a context, for the caller to free, or null if they cannot be had.
static cl_device_id *context_devices(cl_context context, size_t *count) {
  size_t size = 0;
  if (next->clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size) != CL_SUCCESS || size == 0) return NULL;
  cl_device_id *devices = malloc(size);
  if (!devices || next->clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL) != CL_SUCCESS) {
    free(devices);
    return NULL;
  }
  *count = size / sizeof *devices;
  return devices;
}

// The linked module, or null if the driver should get the module as it is.
static SpirvGroupOutput *link_for_context(cl_context context, const void *il, size_t size) {
  size_t count = 0;
  cl_device_id *devices = il ? context_devices(context, &count) : NULL;
  SpirvGroupLayerDevice *answers = devices ? calloc(count, sizeof *answers) : NULL;
  SpirvGroupOutput *linked = NULL;
  if (answers) {
    for (size_t i = 0; i < count; i++) {
      // CL_DEVICE_IL_VERSION_KHR has the same number, so this also serves cl_khr_il_program.
      answers[i].il_versions = device_string(devices[i], CL_DEVICE_IL_VERSION);
      answers[i].extensions = device_string(devices[i], CL_DEVICE_EXTENSIONS);
      answers[i].has_workgroup_collectives = has_workgroup_collectives(devices[i]);
      answers[i].has_subgroups = has_core_subgroups(devices[i]);
    }
    linked = spirv_group_layer_link(il, size, answers, count);
    for (size_t i = 0; i < count; i++) {
      free(answers[i].il_versions);
      free(answers[i].extensions);
    }
  }
  free(answers);
  free(devices);
  return linked;
}

static cl_program create_linked(CreateProgram create, cl_context context, const void *il, size_t size, cl_int *status) {
  SpirvGroupOutput *linked = link_for_context(context, il, size);
  if (linked) {
    cl_program program = create(context, spirv_group_output_words(linked), spirv_group_output_size(linked), status);
    spirv_group_output_free(linked);
    if (program) return program;
    fputs("spirv-group: the driver refused the linked program, so it gets the unlinked one\n", stderr);
  }
  return create(context, il, size, status);
}

static cl_program CL_API_CALL create_program(cl_context context, const void *il, size_t size, cl_int *status) {
  return create_linked(next->clCreateProgramWithIL, context, il, size, status);
}

// The driver's own clCreateProgramWithILKHR. Each platform has a different one.
static CreateProgram find_khr_function(cl_context context) {
  size_t count = 0;
  cl_device_id *devices = context_devices(context, &count);
  cl_platform_id platform = NULL;
  if (devices) next->clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  free(devices);
  return platform ? (CreateProgram)next->clGetExtensionFunctionAddressForPlatform(platform, KHR_FUNCTION) : NULL;
}

static cl_program CL_API_CALL create_program_khr(cl_context context, const void *il, size_t size, cl_int *status) {
  const CreateProgram create = find_khr_function(context);
  if (create) return create_linked(create, context, il, size, status);
  if (status) *status = CL_INVALID_CONTEXT;
  return NULL;
}

// The layer stands in for clCreateProgramWithILKHR only where the driver has that function.
static void *intercept(const char *name, void *address) {
  return address && strcmp(name, KHR_FUNCTION) == 0 ? (void *)create_program_khr : address;
}

static void *CL_API_CALL platform_extension_address(cl_platform_id platform, const char *name) {
  return intercept(name, next->clGetExtensionFunctionAddressForPlatform(platform, name));
}

static void *CL_API_CALL extension_address(const char *name) {
  return intercept(name, next->clGetExtensionFunctionAddress(name));
}

CL_API_ENTRY cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && room < sizeof version)) return CL_INVALID_VALUE;
  if (value) memcpy(value, &version, sizeof version);
  if (size) *size = sizeof version;
  return CL_SUCCESS;
}

// The loader fills each entry that a layer leaves null.
CL_API_ENTRY cl_int CL_API_CALL clInitLayer(cl_uint target_entries, const struct _cl_icd_dispatch *target,
                                            cl_uint *layer_entries, const struct _cl_icd_dispatch **layer) {
  // Of the functions that the layer calls or replaces, this one comes last in the table.
  const cl_uint needed = offsetof(struct _cl_icd_dispatch, clCreateProgramWithIL) / sizeof(void *) + 1;
  if (!target || !layer_entries || !layer || target_entries < needed) return CL_INVALID_VALUE;
  next = target;
  layer_dispatch.clCreateProgramWithIL = create_program;
  layer_dispatch.clGetExtensionFunctionAddress = extension_address;
  layer_dispatch.clGetExtensionFunctionAddressForPlatform = platform_extension_address;
  *layer = &layer_dispatch;
  *layer_entries = needed;
  return CL_SUCCESS;
}
