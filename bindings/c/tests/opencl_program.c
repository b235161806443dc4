// A plain OpenCL program that knows nothing of the linker. It reads a module from standard input,
// runs the kernel that its first argument names, and checks the results:
//
//   centre   of examples/centre.cl, which takes running sums
//   guarded  of guarded.cl, which returns early from whole workgroups
//
// With `khr` as a second argument it calls clCreateProgramWithILKHR.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKGROUP_SIZE = 64, COUNT = 2 * WORKGROUP_SIZE };

static void require(int is_true, const char *step) {
  if (is_true) return;
  printf("%s failed\n", step);
  exit(1);
}

// The input counts up from WORKGROUP_SIZE, which `guarded` reads as the number of live invocations.
static int expected(const char *kernel, int index) {
  const int local_index = index % WORKGROUP_SIZE;
  if (strcmp(kernel, "centre") == 0) return local_index * (local_index + 1) / 2;
  return index < WORKGROUP_SIZE ? WORKGROUP_SIZE : WORKGROUP_SIZE + index;
}

int main(int argument_count, char **arguments) {
  const char *kernel_name = argument_count > 1 ? arguments[1] : "centre";
  static char module[1 << 20];
  const size_t module_size = fread(module, 1, sizeof module, stdin);

  cl_platform_id platform;
  cl_device_id device;
  require(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS, "finding a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS, "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);

  clCreateProgramWithILKHR_fn create = clCreateProgramWithIL;
  if (argument_count > 2) {
    create = (clCreateProgramWithILKHR_fn)clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    require(create != NULL, "finding clCreateProgramWithILKHR");
  }
  cl_program program = create(context, module, module_size, NULL);
  require(program && clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS, "the build");
  cl_kernel kernel = clCreateKernel(program, kernel_name, NULL);

  int values[COUNT];
  for (int i = 0; i < COUNT; i++) values[i] = WORKGROUP_SIZE + i;
  cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem output = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  clSetKernelArg(kernel, 0, sizeof input, &input);
  clSetKernelArg(kernel, 1, sizeof output, &output);

  const size_t global_size = COUNT;
  const size_t local_size = WORKGROUP_SIZE;
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global_size, &local_size, 0, NULL, NULL) == CL_SUCCESS, "the launch");
  require(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL) == CL_SUCCESS, "the read");

  int right = 0;
  for (int i = 0; i < COUNT; i++) right += values[i] == expected(kernel_name, i);
  printf("%d of %d results are right\n", right, COUNT);
  return right != COUNT;
}
