// Usage: given_kernel OPTIONS LINK_OPTIONS SOURCE...
// Launches the kernel `work` over 64 items, with a buffer of 64 zeros for each of its parameters.
// With "-" for LINK_OPTIONS, the one source is built in a single step.
#include <string.h>

#include "opencl_setup.h"

int main(int argc, char** argv) {
  const Gpu gpu = open_gpu();
  cl_program program = NULL;
  if (strcmp(argv[2], "-") == 0) {
    program = build(gpu, argv[3], argv[1]);
  } else {
    cl_program parts[8];
    for (int i = 0; i < argc - 3; ++i) {
      parts[i] = clCreateProgramWithSource(gpu.context, 1, (const char**)&argv[3 + i], NULL, NULL);
      CHECK(clCompileProgram(parts[i], 0, NULL, argv[1], 0, NULL, NULL, NULL, NULL));
    }
    program = clLinkProgram(gpu.context, 0, NULL, argv[2], argc - 3, parts, NULL, NULL, NULL);
  }
  cl_kernel kernel = clCreateKernel(program, "work", NULL);
  cl_uint count = 0;
  CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
  float zeros[64] = {0};
  for (cl_uint i = 0; i < count; ++i) {
    cl_mem buffer = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer));
  }
  const size_t items = 64;
  const size_t group = 8;
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
  CHECK(clFinish(gpu.queue));
  return 0;
}
