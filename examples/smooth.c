// Sums a smoothed signal over several passes, on two queues. Usage: smooth [overrun|race|unset],
// where the argument picks a bug.
#include <string.h>

#include "opencl_setup.h"

static const char* const source =
    "kernel void smooth(global const float* in, global float* out, int size) {\n"
    "  int i = get_global_id(0);\n"
    "  out[i] = (in[clamp(i - 1, 0, size - 1)] + in[min(i + 1, size - 1)]) / 2;\n"
    "}\n"
    "kernel void accumulate(global const float* in, global float* total) {\n"
    "  total[get_global_id(0)] += in[get_global_id(0)];\n"
    "}\n";

enum { size = 992, bytes = size * sizeof(float) };

int main(int argc, char** argv) {
  const char* bug = argc > 1 ? argv[1] : "";
  const Gpu gpu = open_gpu();
  cl_command_queue side = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
  cl_program program = build(gpu, source, "");
  cl_kernel smooth = clCreateKernel(program, "smooth", NULL);
  cl_kernel accumulate = clCreateKernel(program, "accumulate", NULL);

  const cl_buffer_region halves[] = {{0, bytes}, {bytes, bytes}};
  cl_mem arena = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, 2 * (size_t)bytes, NULL, NULL);
  cl_mem smoothed = clCreateSubBuffer(arena, 0, CL_BUFFER_CREATE_TYPE_REGION, &halves[0], NULL);
  cl_mem signal = clCreateSubBuffer(arena, 0, CL_BUFFER_CREATE_TYPE_REGION, &halves[1], NULL);
  cl_mem total = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
  static float host[size];
  if (strcmp(bug, "unset") != 0)
    CHECK(clEnqueueWriteBuffer(side, total, CL_TRUE, 0, bytes, host, 0, NULL, NULL));

  const int count = size;
  const size_t items = size;
  const size_t smoothed_items = strcmp(bug, "overrun") == 0 ? 1024 : size;
  CHECK(clSetKernelArg(smooth, 0, sizeof(cl_mem), &signal));
  CHECK(clSetKernelArg(smooth, 1, sizeof(cl_mem), &smoothed));
  CHECK(clSetKernelArg(smooth, 2, sizeof count, &count));
  CHECK(clSetKernelArg(accumulate, 0, sizeof(cl_mem), &smoothed));
  CHECK(clSetKernelArg(accumulate, 1, sizeof(cl_mem), &total));
  for (int pass = 1; pass <= 3; ++pass) {
    for (int i = 0; i < size; ++i) host[i] = (float)(pass * (i + 1));
    CHECK(clEnqueueWriteBuffer(gpu.queue, signal, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
    cl_event done = NULL;
    CHECK(
        clEnqueueNDRangeKernel(gpu.queue, smooth, 1, NULL, &smoothed_items, NULL, 0, NULL, &done));
    CHECK(clFlush(gpu.queue));
    const cl_uint waits = strcmp(bug, "race") == 0 ? 0 : 1;
    const cl_event* list = waits != 0 ? &done : NULL;
    CHECK(clEnqueueNDRangeKernel(side, accumulate, 1, NULL, &items, NULL, waits, list, NULL));
    CHECK(clFinish(side));
    CHECK(clReleaseEvent(done));
  }
  CHECK(clEnqueueReadBuffer(side, total, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
  printf("total[9] = %g\n", host[9]);
  return 0;
}
