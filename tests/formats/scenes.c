// What the stored trace is recorded from. With "markers" it makes only markers and failing calls.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "opencl_setup.h"

enum { count = 40000 };  // More than one piece.

static const char* const kernel_source =
    "#include \"step.h\"\n"
    "kernel void advance(Step step, global float* x) {\n"
    "  x[get_global_id(0)] = step.factor * x[get_global_id(0)] + step.shift;\n"
    "}\n";

static void* make_markers(void* unused) {
  nvtxNameOsThreadA(gettid(), "marker maker");
  const nvtxRangeId_t whole = nvtxRangeStartA("whole");
  clFlush(NULL);
  nvtxRangePushA("inner");
  nvtxMarkA("here");
  clFinish(NULL);
  nvtxRangePop();
  nvtxRangeEnd(whole);
  return unused;
}

__attribute__((noinline)) static void spin(void) {
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;) {
    for (volatile int i = 0; i < 100000; ++i) continue;
  }
}

int main(int argc, char** argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, make_markers, argv);
  pthread_join(thread, NULL);
  if (argc > 1) return 3;

  static char source[10000];  // So long that it travels in fragments.
  snprintf(source, sizeof source, "%9000s", kernel_source);
  const Gpu gpu = open_gpu();
  cl_kernel kernel = clCreateKernel(build(gpu, source, "-I."), "advance", NULL);
  static float values[count];
  for (int i = 0; i < count; ++i) values[i] = (float)i;
  cl_mem x = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  const struct {
    float factor;
    int shift;
  } step = {0.5F, 3};
  const size_t size = count;
  CHECK(clSetKernelArg(kernel, 0, sizeof step, &step));
  CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x));
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
  CHECK(clEnqueueReadBuffer(gpu.queue, x, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  spin();
  return 0;
}
