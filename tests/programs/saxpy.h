// The kernel that most test programs share, so that the driver compiles little.
#pragma once

#include <string.h>

#include "opencl_setup.h"

// Prints an expression and its value, for comparing a traced run with an untraced one.
#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))
// The same for a call that passes `&status`.
#define SHOW_STATUS(call) printf("%s: %d\n", #call, ((void)(call), status))

enum { elements = 256, bytes = elements * sizeof(float) };

static const char* const saxpy_source =
    "kernel void saxpy(int count, float alpha, global const float* x, global float* y) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i < count) y[i] += alpha * x[i];\n"
    "}\n";

typedef struct {
  Gpu gpu;
  cl_program program;
  cl_kernel kernel;
  cl_mem x;
  cl_mem y;
} Saxpy;

static inline cl_mem new_ramp(Gpu gpu) {
  float ramp[elements];
  for (int i = 0; i < elements; ++i) ramp[i] = (float)i;
  return clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof ramp, ramp, NULL);
}

static inline cl_kernel new_kernel(const Saxpy* saxpy, cl_int count) {
  const cl_float alpha = 2;
  cl_kernel kernel = clCreateKernel(saxpy->program, "saxpy", NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof count, &count));
  CHECK(clSetKernelArg(kernel, 1, sizeof alpha, &alpha));
  CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), &saxpy->x));
  CHECK(clSetKernelArg(kernel, 3, sizeof(cl_mem), &saxpy->y));
  return kernel;
}

static inline Saxpy open_saxpy(void) {
  Saxpy saxpy = {open_gpu()};
  saxpy.program = build(saxpy.gpu, saxpy_source, NULL);
  saxpy.x = new_ramp(saxpy.gpu);
  saxpy.y = new_ramp(saxpy.gpu);
  saxpy.kernel = new_kernel(&saxpy, elements);
  return saxpy;
}

static inline cl_int launch(cl_command_queue queue, cl_kernel kernel, const cl_event* after,
                            cl_event* event) {
  const size_t global = elements;
  const size_t local = 64;
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, after != NULL, after,
                                event);
}

static inline long sum(cl_command_queue queue, cl_mem buffer) {
  float values[elements];
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  long total = 0;
  for (int i = 0; i < elements; ++i) total += (long)values[i];
  return total;
}

static inline void close_saxpy(Saxpy saxpy) {
  CHECK(clReleaseKernel(saxpy.kernel));
  CHECK(clReleaseProgram(saxpy.program));
  CHECK(clReleaseMemObject(saxpy.x));
  CHECK(clReleaseMemObject(saxpy.y));
  close_gpu(saxpy.gpu);
}

static inline int is(const char* word, const char* wanted) { return strcmp(word, wanted) == 0; }
