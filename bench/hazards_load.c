// Prints the fastest launch's nanoseconds. Usage: hazards_load multiply|stream LAUNCHES. The first
// kernel is bound by arithmetic and the second by memory.
#include <string.h>

#include "clock.h"
#include "opencl_setup.h"

static const char* const source =
    "kernel void multiply(global const float* a, global const float* b, global float* out,\n"
    "                     float scale) {\n"
    "  uint row = get_global_id(0) / 160, column = get_global_id(0) % 160;\n"
    "  float sum = 0;\n"
    "  for (uint i = 0; i < 160; ++i) sum += a[row * 160 + i] * b[i * 160 + column];\n"
    "  out[get_global_id(0)] = scale * sum;\n"
    "}\n"
    "kernel void stream(global const float* a, global const float* b, global float* out,\n"
    "                   float scale) {\n"
    "  out[get_global_id(0)] = a[get_global_id(0)] + scale * b[get_global_id(0)];\n"
    "}\n";

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const int launches = (int)strtol(argv[2], NULL, 10);
  const size_t count = strcmp(argv[1], "multiply") == 0 ? 160 * 160 : 8 << 20;
  const size_t bytes = count * sizeof(float);
  const Gpu gpu = open_gpu();
  cl_kernel kernel = clCreateKernel(build(gpu, source, ""), argv[1], NULL);
  for (cl_uint i = 0; i < 3; ++i) {
    cl_mem buffer = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    const float one = 1;
    if (i < 2)
      CHECK(clEnqueueFillBuffer(gpu.queue, buffer, &one, sizeof one, 0, bytes, 0, NULL, NULL));
    CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer));
  }
  double fastest = 1e18;
  for (int step = 0; step <= launches; ++step) {
    const double start = now_ns();
    const float scale = (float)step;
    CHECK(clSetKernelArg(kernel, 3, sizeof scale, &scale));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    CHECK(clFinish(gpu.queue));
    const double time = now_ns() - start;
    if (step != 0 && time < fastest) fastest = time;  // The first has no earlier output to replace.
  }
  printf("%.0f\n", fastest);
  return 0;
}
