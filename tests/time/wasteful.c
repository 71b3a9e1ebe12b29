// Usage: wasteful FAULT [ROUNDS] [STEPS]. A loop of launches, with one planted waste or "none".
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "opencl_setup.h"

static const char* const source =
    "kernel void grind(global float* data, int steps) {\n"
    "  float value = data[get_global_id(0)];\n"
    "  for (int i = 0; i < steps; ++i) value = value * value * 0.25f + 0.5f;\n"
    "  if (value < 0) data[0] = value;\n"
    "}\n";

enum { size = 16 << 20 };
static char host[size];
static volatile double sink;

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    for (int i = 0; i < 50000; ++i) sink = sink * 0.5 + 1;  // spin
  }
}

static __attribute__((noinline)) void prepare_input(void) { spin(0.01); }
static __attribute__((noinline)) void before_any_call(void) { spin(0.1); }
static void* on_another_thread(void* unused) {
  spin(0.1);
  return unused;
}

static void waste(const char* fault, Gpu gpu, cl_mem data, int round) {
  if (strcmp(fault, "sync") == 0) {
    CHECK(clFinish(gpu.queue));  // sync
  } else if (strcmp(fault, "transfer") == 0) {
    CHECK(clEnqueueReadBuffer(gpu.queue, data, CL_TRUE, 0, size, host, 0, NULL, NULL));  // transfer
  } else if (strcmp(fault, "upload") == 0 || strcmp(fault, "fresh") == 0) {
    if (*fault == 'f') host[0] = (char)round;
    CHECK(clEnqueueWriteBuffer(gpu.queue, data, CL_FALSE, 0, size, host, 0, NULL, NULL));  // upload
  } else if (strcmp(fault, "allocation") == 0) {
    cl_mem copy =
        clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, size, host, NULL);  // allocation
    CHECK(clReleaseMemObject(copy));
  } else if (strcmp(fault, "rebuild") == 0) {
    CHECK(clReleaseProgram(build(gpu, source, NULL)));
  } else if (strcmp(fault, "variants") == 0) {
    char options[] = {'-', 'D', (char)('A' + round), 'X', '\0'};
    CHECK(clReleaseProgram(build(gpu, source, options)));
  } else if (strcmp(fault, "host") == 0) {
    prepare_input();
  }
}

int main(int argc, char** argv) {
  const int rounds = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 40;
  const cl_int steps = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1000;
  if (strcmp(argv[1], "host") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, on_another_thread, NULL);
    before_any_call();
    pthread_join(thread, NULL);
  }
  const Gpu gpu = open_gpu();
  cl_program program = build(gpu, source, NULL);
  cl_kernel kernel = clCreateKernel(program, "grind", NULL);
  cl_mem data = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, size, NULL, NULL);
  CHECK(clEnqueueWriteBuffer(gpu.queue, data, CL_TRUE, 0, size, host, 0, NULL, NULL));
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
  CHECK(clSetKernelArg(kernel, 1, sizeof steps, &steps));
  for (int round = 0; round < rounds; ++round) {
    const size_t one = 1;
    CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));  // launch
    waste(argv[1], gpu, data, round);
  }
  CHECK(clEnqueueReadBuffer(gpu.queue, data, CL_TRUE, 0, size, host, 0, NULL, NULL));
  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(kernel));
  CHECK(clReleaseProgram(program));
  close_gpu(gpu);
  return 0;
}
