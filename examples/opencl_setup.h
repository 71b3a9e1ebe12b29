// The opening lines of any OpenCL program.
#pragma once

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(status) check_status(status, __FILE__, __LINE__)

static inline void check_status(cl_int status, const char* file, int line) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s:%d: OpenCL error %d\n", file, line, status);
  exit(1);
}

typedef struct {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
} Gpu;

// The first device of the first platform.
static inline Gpu open_gpu(void) {
  Gpu gpu;
  cl_int status = CL_SUCCESS;
  CHECK(clGetPlatformIDs(1, &gpu.platform, NULL));
  CHECK(clGetDeviceIDs(gpu.platform, CL_DEVICE_TYPE_ALL, 1, &gpu.device, NULL));
  gpu.context = clCreateContext(NULL, 1, &gpu.device, NULL, NULL, &status);
  CHECK(status);
  gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, 0, &status);
  CHECK(status);
  return gpu;
}

static inline cl_program build(Gpu gpu, const char* source, const char* options) {
  cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 1, &gpu.device, options, NULL, NULL));
  return program;
}

static inline void close_gpu(Gpu gpu) {
  CHECK(clReleaseCommandQueue(gpu.queue));
  CHECK(clReleaseContext(gpu.context));
}
