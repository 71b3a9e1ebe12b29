// Usage: scene SCALE [WORD...]. All that a program can name is named with quotes and markup.
// It uses two queues, fails one call, and has launch 3 write a NaN to cells[700].
#include <pthread.h>

#include "opencl_setup.h"

#define MARKUP "<img src=x onerror='window.injected=1'>\"</script>&amp;"

int roctxRangePushA(const char* message);
int roctxRangePop(void);
void roctxMarkA(const char* message);
int roctxNameOsThread(const char* name);

static const char* const source =
    "// " MARKUP
    "\n"
    "kernel void fill(global float* cells, global int2* pairs, ulong seed) {\n"
    "  int i = get_global_id(1) * 64 + get_global_id(0);\n"
    "  cells[i] = i;\n"
    "  pairs[i] = (int2)(i, -i);\n"
    "}\n"
    "kernel void scale(global float* cells, float by, int spoiled) {\n"
    "  int i = get_global_id(1) * 64 + get_global_id(0);\n"
    "  if (i >= 640 && i < 768) cells[i] = i == spoiled ? NAN : cells[i] * by;\n"
    "}\n";

static volatile double sink;

__attribute__((noinline)) static void* burn(void* unused) {
  roctxNameOsThread("worker " MARKUP);
  roctxRangePushA("burn");
  for (int i = 0; i < 60000000; ++i) sink = sink * 0.5 + 1;  // <b>hot</b>
  roctxRangePop();
  return unused;
}

#line 1000 "<b>\"site\".c"
int main(int argc, char** argv) {
  const cl_float by = argc > 1 ? strtof(argv[1], NULL) : 2;
  const cl_ulong seed = 18446744073709551557ULL;
  const size_t grid[] = {64, 32};
  const Gpu gpu = open_gpu();
  cl_program program = build(gpu, source, NULL);
  cl_kernel fill = clCreateKernel(program, "fill", NULL);
  cl_kernel scale = clCreateKernel(program, "scale", NULL);
  static float zeros[32][64][2];
  cl_mem cells = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros / 2, zeros, NULL);
  cl_mem pairs = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  cl_command_queue other = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);

  roctxRangePushA(MARKUP);
  CHECK(clSetKernelArg(fill, 0, sizeof(cl_mem), &cells));
  CHECK(clSetKernelArg(fill, 1, sizeof(cl_mem), &pairs));
  CHECK(clSetKernelArg(fill, 2, sizeof seed, &seed));
  CHECK(clEnqueueNDRangeKernel(gpu.queue, fill, 2, NULL, grid, NULL, 0, NULL, NULL));
  CHECK(clSetKernelArg(scale, 0, sizeof(cl_mem), &cells));
  CHECK(clSetKernelArg(scale, 1, sizeof by, &by));
  for (int step = 0; step < 3; ++step) {
    roctxRangePushA("step");
    const cl_int spoiled = step == 1 ? 700 : -1;
    CHECK(clSetKernelArg(scale, 2, sizeof spoiled, &spoiled));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, scale, 2, NULL, grid, NULL, 0, NULL, NULL));
    CHECK(clFinish(gpu.queue));
    roctxRangePop();
  }
  roctxRangePop();

  pthread_t worker;
  pthread_create(&worker, NULL, burn, NULL);
  pthread_join(worker, NULL);
  roctxMarkA("reading");
  CHECK(clEnqueueReadBuffer(other, cells, CL_TRUE, 0, sizeof zeros / 2, zeros, 0, NULL, NULL));
  return clSetKernelArg(scale, 9, sizeof by, &by) == CL_INVALID_ARG_INDEX ? 0 : 1;
}
