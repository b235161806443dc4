// An OpenCL layer that links whatever passes through clCreateProgramWithIL.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <spirv_group.h>
#include <stdio.h>
#include <string.h>

static struct _cl_icd_dispatch ours;
static const struct _cl_icd_dispatch *next;

static cl_program CL_API_CALL create_program(cl_context context, const void *il, size_t size, cl_int *status) {
  SpirvGroupOutput *found, *linked;
  // What has no collective, or is not SPIR-V, is for the driver to judge.
  SpirvGroupError *error = spirv_group_check(il, size, "the program", NULL, &found);
  const bool is_ours = !error && !strstr(spirv_group_output_report(found), "\"sites\":[]");
  spirv_group_error_free(error);
  spirv_group_output_free(found);
  if (!is_ours) return next->clCreateProgramWithIL(context, il, size, status);

  if ((error = spirv_group_link(il, size, "the program", NULL, &linked))) {
    const char *help = spirv_group_error_help(error);
    fprintf(stderr, "spirv-group: %s\n%s\n", spirv_group_error_message(error), help ? help : "");
    spirv_group_error_free(error);
    if (status) *status = CL_INVALID_VALUE;
    return NULL;
  }
  cl_program program = next->clCreateProgramWithIL(context, spirv_group_output_words(linked), spirv_group_output_size(linked), status);
  spirv_group_output_free(linked);
  return program;
}

CL_API_ENTRY cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && room < sizeof version)) return CL_INVALID_VALUE;
  if (value) memcpy(value, &version, sizeof version);
  if (size) *size = sizeof version;
  return CL_SUCCESS;
}

// The loader fills each entry that a layer leaves null.
CL_API_ENTRY cl_int CL_API_CALL clInitLayer(cl_uint count, const struct _cl_icd_dispatch *target, cl_uint *own_count,
                                            const struct _cl_icd_dispatch **own) {
  const cl_uint needed = offsetof(struct _cl_icd_dispatch, clCreateProgramWithIL) / sizeof(void *) + 1;
  if (!target || !own_count || !own || count < needed) return CL_INVALID_VALUE;
  next = target;
  ours.clCreateProgramWithIL = create_program;
  *own = &ours, *own_count = needed;
  return CL_SUCCESS;
}
