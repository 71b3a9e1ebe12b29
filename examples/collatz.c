// Usage: collatz [event]. Counts the steps of Collatz sequences in batches, and hangs.
// One batch holds a zero, which never reaches 1. With `event`, an upload waits for a user event
// that nothing sets.
#include <unistd.h>

#include "opencl_setup.h"

static const char* source =
    "kernel void count_steps(global volatile int* steps, int first) {\n"
    "  for (long n = first + get_global_id(0); n != 1; n = n % 2 ? 3 * n + 1 : n / 2)\n"
    "    steps[get_global_id(0)] += 1;\n"
    "}\n";

enum { batch_size = 64 };

static void count_batch(Gpu gpu, cl_kernel kernel, int first, const cl_event* after) {
  const size_t size = batch_size;
  CHECK(clSetKernelArg(kernel, 1, sizeof first, &first));
  CHECK(
      clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &size, &size, after ? 1 : 0, after, NULL));
}

int main(int argc, char** argv) {
  (void)argv;
  const Gpu gpu = open_gpu();
  cl_kernel kernel = clCreateKernel(build(gpu, source, ""), "count_steps", NULL);
  static int zeros[batch_size];
  cl_mem steps = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &steps));
  count_batch(gpu, kernel, 1, NULL);
  CHECK(clFinish(gpu.queue));

  if (argc > 1) {
    cl_command_queue uploads = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
    cl_event ready = clCreateUserEvent(gpu.context, NULL);
    cl_event sent = NULL;
    CHECK(clEnqueueWriteBuffer(uploads, steps, CL_FALSE, 0, sizeof zeros, zeros, 1, &ready, &sent));
    count_batch(gpu, kernel, 1, &sent);
  } else {
    const int firsts[] = {100, 200, 0, 300, 400, 500};
    for (int i = 0; i < 6; ++i) count_batch(gpu, kernel, firsts[i], NULL);
  }
  alarm(2);  // In place of a batch system's time limit.
  CHECK(clFinish(gpu.queue));
}
