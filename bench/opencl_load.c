// Usage: opencl_load calls|launches|allocations COUNT [THREADS]
// Prints the nanoseconds that the loop took, and the process's peak memory in KiB.
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "opencl_setup.h"

enum { max_threads = 1024, elements = 64, launches_per_wait = 1000 };

static Gpu gpu;
static cl_program program;
static cl_mem x;
static cl_mem y;
static long count;

// Four calls, of which two pass a value that changes each time.
static void set_arguments(cl_kernel kernel, long round) {
  const cl_int n = (cl_int)round;
  const cl_float alpha = 1.0F / (float)(round + 1);
  clSetKernelArg(kernel, 0, sizeof n, &n);
  clSetKernelArg(kernel, 1, sizeof alpha, &alpha);
  clSetKernelArg(kernel, 2, sizeof(cl_mem), &x);
  clSetKernelArg(kernel, 3, sizeof(cl_mem), &y);
}

static void* make_calls(void* kernel) {
  for (long round = 0; round < count / 4; ++round) set_arguments(kernel, round);
  return NULL;
}

static void launch(cl_kernel kernel, long round) {
  const size_t size = elements;
  set_arguments(kernel, round);
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
}

static void* make_launches(void* kernel) {
  for (long round = 1; round <= count; ++round) {
    launch(kernel, round);
    if (round % launches_per_wait == 0 || round == count) CHECK(clFinish(gpu.queue));
  }
  return NULL;
}

// A thousand are live at a time.
static void* make_allocations(void* unused) {
  cl_mem live[1000] = {0};
  for (long i = 0; i < count; ++i) {
    cl_mem* buffer = &live[i % 1000];
    if (*buffer != NULL) clReleaseMemObject(*buffer);
    *buffer = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, 64 + i % 7 * 64, NULL, NULL);
  }
  return unused;
}

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char** argv) {
  const long threads = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
  if (argc < 3 || threads < 1 || threads > max_threads) return 2;
  const int launches = strcmp(argv[1], "launches") == 0;
  void* (*work)(void*) = launches ? make_launches : make_calls;
  if (strcmp(argv[1], "allocations") == 0) work = make_allocations;
  count = strtol(argv[2], NULL, 10);
  gpu = open_gpu();
  program = build(gpu,
                  "kernel void saxpy(int n, float alpha, global const float* x, global float* y) {"
                  "  int i = get_global_id(0); if (i < n) y[i] += alpha * x[i]; }",
                  NULL);
  float zeros[elements] = {0};
  x = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  y = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  static cl_kernel kernels[max_threads];
  static pthread_t workers[max_threads];
  for (long i = 0; i < threads; ++i) kernels[i] = clCreateKernel(program, "saxpy", NULL);
  if (launches) launch(kernels[0], 0);  // The first launch loads the kernel.
  CHECK(clFinish(gpu.queue));

  const long long start = now();
  for (long i = 0; i < threads; ++i) {
    pthread_create(&workers[i], NULL, work, kernels[i]);
  }
  for (long i = 0; i < threads; ++i) pthread_join(workers[i], NULL);
  const long long elapsed = now() - start;

  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%lld %ld\n", elapsed, usage.ru_maxrss);
  return 0;
}
