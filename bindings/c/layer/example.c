// A plain OpenCL program that knows nothing of the linker. It runs examples/centre.cl's SPIR-V,
// from standard input, and checks the running sums that come out.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
  static char module[1 << 20];
  const size_t length = fread(module, 1, sizeof module, stdin), size = 64;
  int values[64], results[64];
  for (size_t i = 0; i < size; i++) values[i] = 5 + (int)i;
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return puts("no device"), 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithIL(context, module, length, NULL);
  if (!program || clBuildProgram(program, 1, &device, "", NULL, NULL)) return puts("the build failed"), 1;
  cl_kernel kernel = clCreateKernel(program, "centre", NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_mem buffers[2];
  for (cl_uint at = 0; at < 2; at++) {
    buffers[at] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    clSetKernelArg(kernel, at, sizeof(cl_mem), &buffers[at]);
  }
  if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL) ||
      clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof results, results, 0, NULL, NULL))
    return puts("the run failed"), 1;
  size_t right = 0;
  for (size_t i = 0; i < size; i++) right += results[i] == (int)(i * (i + 1) / 2);
  printf("%zu of %zu sums are right\n", right, size);
  return right != size;
}
