// Heat spreading from a hot spot on a square plate.
// Usage: heat [STEPS [RATE]]. The scheme is unstable at rates above 0.25.
#include "opencl_setup.h"

static const char* const source =
    "typedef float real;\n"
    "typedef struct { int size; real rate; } Plate;\n"
    "\n"
    "kernel void ignite(global real* heat, int size, float2 centre) {\n"
    "  int x = get_global_id(0), y = get_global_id(1);\n"
    "  heat[y * size + x] = distance((float2)(x, y), centre) < 16 ? 100 : 0;\n"
    "}\n"
    "\n"
    "kernel void diffuse(Plate plate, global const real* in, global real* out) {\n"
    "  int x = get_global_id(0), y = get_global_id(1), n = plate.size;\n"
    "  real around = in[y * n + max(x - 1, 0)] + in[y * n + min(x + 1, n - 1)] +\n"
    "                in[max(y - 1, 0) * n + x] + in[min(y + 1, n - 1) * n + x];\n"
    "  out[y * n + x] = in[y * n + x] + plate.rate * (around - 4 * in[y * n + x]);\n"
    "}\n"
    "\n"
    "kernel void hottest(global const real* heat, int size, global real* rows) {\n"
    "  int y = get_global_id(0);\n"
    "  real most = heat[y * size];\n"
    "  for (int x = 1; x < size; ++x) most = max(most, heat[y * size + x]);\n"
    "  rows[y] = most;\n"
    "}\n";

enum { size = 256, steps_per_reading = 50 };

typedef struct {
  cl_int size;
  cl_float rate;
} Plate;

int main(int argc, char** argv) {
  const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
  const Plate plate = {size, argc > 2 ? strtof(argv[2], NULL) : 0.2F};
  const cl_float2 centre = {{size / 2.0F, size / 2.0F}};
  const size_t cells[] = {size, size};
  const size_t tile[] = {16, 16};

  const Gpu gpu = open_gpu();
  cl_program program = build(gpu, source, "-cl-mad-enable");
  cl_kernel ignite = clCreateKernel(program, "ignite", NULL);
  cl_kernel diffuse = clCreateKernel(program, "diffuse", NULL);
  cl_kernel hottest = clCreateKernel(program, "hottest", NULL);
  cl_mem heat[2];
  for (int i = 0; i < 2; ++i) {
    heat[i] = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, sizeof(float[size][size]), NULL, NULL);
  }
  cl_mem rows = clCreateBuffer(gpu.context, CL_MEM_WRITE_ONLY, sizeof(float[size]), NULL, NULL);

  CHECK(clSetKernelArg(ignite, 0, sizeof(cl_mem), &heat[0]));
  CHECK(clSetKernelArg(ignite, 1, sizeof plate.size, &plate.size));
  CHECK(clSetKernelArg(ignite, 2, sizeof centre, &centre));
  CHECK(clEnqueueNDRangeKernel(gpu.queue, ignite, 2, NULL, cells, tile, 0, NULL, NULL));

  CHECK(clSetKernelArg(diffuse, 0, sizeof plate, &plate));
  CHECK(clSetKernelArg(hottest, 1, sizeof plate.size, &plate.size));
  CHECK(clSetKernelArg(hottest, 2, sizeof(cl_mem), &rows));
  for (long step = 1; step <= steps; ++step) {
    CHECK(clSetKernelArg(diffuse, 1, sizeof(cl_mem), &heat[(step - 1) % 2]));
    CHECK(clSetKernelArg(diffuse, 2, sizeof(cl_mem), &heat[step % 2]));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, diffuse, 2, NULL, cells, tile, 0, NULL, NULL));
    if (step % steps_per_reading != 0) continue;

    float most[size];
    CHECK(clSetKernelArg(hottest, 0, sizeof(cl_mem), &heat[step % 2]));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, hottest, 1, NULL, cells, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(gpu.queue, rows, CL_TRUE, 0, sizeof most, most, 0, NULL, NULL));
    printf("step %ld: %.2f degrees in the middle row\n", step, most[size / 2]);
  }
  CHECK(clFinish(gpu.queue));

  clReleaseMemObject(heat[0]);
  clReleaseMemObject(heat[1]);
  clReleaseMemObject(rows);
  clReleaseKernel(ignite);
  clReleaseKernel(diffuse);
  clReleaseKernel(hottest);
  clReleaseProgram(program);
  close_gpu(gpu);
  return 0;
}
