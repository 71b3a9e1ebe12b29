// Usage: shapes_load threads|buffers|megabytes COUNT
// Programs that are large in one way and plain in every other.
#include <pthread.h>
#include <string.h>

#include "opencl_setup.h"

enum { group = 64, launches_a_thread = 50, calls_a_launch = 200, buffers_a_launch = 100 };

static Gpu gpu;
static cl_program program;
static pthread_barrier_t all_started;

static cl_mem new_buffer(size_t count) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(gpu.context, 0, count * sizeof(float), NULL, &status);
  CHECK(status);
  return buffer;
}

static cl_kernel new_kernel(void) { return clCreateKernel(program, "ramp", NULL); }

static void launch(cl_kernel kernel, cl_mem out, size_t count, cl_float first) {
  const size_t local = group;
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
  CHECK(clSetKernelArg(kernel, 1, sizeof first, &first));
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &count, &local, 0, NULL, NULL));
}

static void* work(void* kernel) {
  cl_mem out = new_buffer(group);
  pthread_barrier_wait(&all_started);
  for (int i = 0; i < launches_a_thread * calls_a_launch; ++i) {
    const cl_float value = (cl_float)i;
    CHECK(clSetKernelArg(kernel, 1, sizeof value, &value));
    if (i % calls_a_launch == 0) launch(kernel, out, group, value);
  }
  pthread_barrier_wait(&all_started);
  return NULL;
}

static void threads(size_t count) {
  pthread_t* workers = calloc(count, sizeof(pthread_t));
  pthread_barrier_init(&all_started, NULL, count);
  for (size_t i = 0; i < count; ++i) CHECK(pthread_create(&workers[i], NULL, work, new_kernel()));
  for (size_t i = 0; i < count; ++i) pthread_join(workers[i], NULL);
  free(workers);
}

// All are alive at once.
static void buffers(size_t count) {
  cl_kernel kernel = new_kernel();
  cl_mem* all = (cl_mem*)calloc(count, sizeof(cl_mem));
  for (size_t i = 0; i < count; ++i) all[i] = new_buffer(group);
  for (size_t i = 0; i < count; i += buffers_a_launch) launch(kernel, all[i], group, (cl_float)i);
  CHECK(clFinish(gpu.queue));
  for (size_t i = 0; i < count; ++i) CHECK(clReleaseMemObject(all[i]));
  free((void*)all);
}

static void megabytes(size_t size) {
  const size_t count = (size << 20) / sizeof(float);
  launch(new_kernel(), new_buffer(count), count, 1);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t count = strtoul(argv[2], NULL, 10);
  gpu = open_gpu();
  program = build(gpu,
                  "kernel void ramp(global float* out, float first) {"
                  "  out[get_global_id(0)] = first + get_global_id(0) / 16; }",
                  NULL);
  if (strcmp(argv[1], "threads") == 0) threads(count);
  if (strcmp(argv[1], "buffers") == 0) buffers(count);
  if (strcmp(argv[1], "megabytes") == 0) megabytes(count);
  CHECK(clFinish(gpu.queue));
  return 0;
}
