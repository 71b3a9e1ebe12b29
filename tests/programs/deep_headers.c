// Calls OpenCL from far down in a header library, as Boost.Compute does.
#include "opencl_setup.h"

static void descend(Gpu gpu, int depth);

int main(void) {
  const Gpu gpu = open_gpu();
  descend(gpu, 24);  // user
  close_gpu(gpu);
  return 0;
}

#line 1 "/usr/include/deep/library.h"
static __attribute__((noinline)) void descend(Gpu gpu, int depth) {
  if (depth > 0) {
    descend(gpu, depth - 1);
  } else {
    const char* source = "kernel void work() {}";
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK(clReleaseProgram(program));
  }
  __asm__ volatile("");  // No tail call.
}
