// Makes LAUNCHES launches, each with a kernel, an event and a transfer of its own, and then as many
// again. In between, one reads a NaN that was written at the very start, if a second word is given.
#include <math.h>

#include "opencl_setup.h"

static void launch(Gpu gpu, cl_kernel kernel) {
  const size_t count = 4;
  cl_event event = NULL;
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &count, NULL, 0, NULL, &event));
  CHECK(clWaitForEvents(1, &event));
  CHECK(clReleaseEvent(event));
}

static cl_kernel copier(cl_program program, cl_mem in, cl_mem out) {
  cl_kernel kernel = clCreateKernel(program, "copy", NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &in));
  CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
  return kernel;
}

int main(int argc, char** argv) {
  const long launches = strtol(argv[1], NULL, 10);
  const Gpu gpu = open_gpu();
  cl_program program = build(gpu,
                             "kernel void copy(global const float* in, global float* out) {"
                             "  out[get_global_id(0)] = in[get_global_id(0)];"
                             "}",
                             "");
  const float spoiled[] = {1, 2, argc > 2 ? NAN : 3, 4};
  cl_mem buffers[3];
  for (int i = 0; i < 3; ++i) buffers[i] = clCreateBuffer(gpu.context, 0, 16, NULL, NULL);
  cl_kernel late = NULL;
  for (long i = 0; i < 2 * launches; ++i) {
    const float clean[] = {(float)i, 2, 3, 4};
    CHECK(clEnqueueWriteBuffer(gpu.queue, buffers[0], 1, 0, 16, clean, 0, NULL, NULL));
    cl_kernel kernel = copier(program, buffers[0], buffers[1]);
    launch(gpu, kernel);
    CHECK(clReleaseKernel(kernel));
    if (i == 9) {
      CHECK(clEnqueueWriteBuffer(gpu.queue, buffers[2], 1, 0, 16, spoiled, 0, NULL, NULL));  // NaN
      late = copier(program, buffers[2], buffers[1]);
    }
    if (i + 1 == launches) launch(gpu, late);
  }
  return 0;
}
