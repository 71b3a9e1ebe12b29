// Three buffers of 16 MiB, of which each launch changes one. Prints the nanoseconds a launch.
// Usage: values_load smooth|noisy|sparse|constant LAUNCHES [ODD]. From launch ODD on, one element
// is off.
#include "clock.h"
#include "opencl_setup.h"

static const char* const source =
    "float data_smooth(uint i, uint step) {\n"
    "  float x = i * 0x1p-22f;\n"
    "  return (x * (1 - x) + 0.1f) * (1 + step * 0.37f);\n"
    "}\n"
    "float data_constant(uint i, uint step) { return step; }\n"
    "float data_noisy(uint i, uint step) {\n"
    "  uint bits = (i + (step << 22)) * 0x9e3779b1;\n"
    "  bits = (bits ^ bits >> 15) * 0x85ebca6b;\n"
    "  return (bits ^ bits >> 13) * 0x1p-32f;\n"
    "}\n"
    "float data_sparse(uint i, uint step) { return max(data_noisy(i, step) - 0.7f, 0.0f); }\n"
    "kernel void fill(global float* out, uint step) {\n"
    "  out[get_global_id(0)] = DATA(get_global_id(0), step);\n"
    "}\n"
    "kernel void advance(global const float* a, global const float* b, global float* out,\n"
    "                    uint step, uint odd) {\n"
    "  uint i = get_global_id(0);\n"
    "  out[i] = (a[i] - b[i]) * 0.01f + DATA(i, step) + (step >= odd && i == 1234567);\n"
    "}\n";

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const cl_uint launches = strtoul(argv[2], NULL, 10);
  const cl_uint odd = argc > 3 ? strtoul(argv[3], NULL, 10) : CL_UINT_MAX;
  const size_t count = 4 << 20;
  const Gpu gpu = open_gpu();
  char options[64];
  snprintf(options, sizeof options, "-DDATA=data_%s", argv[1]);
  cl_program program = build(gpu, source, options);
  cl_kernel fill = clCreateKernel(program, "fill", NULL);
  cl_kernel advance = clCreateKernel(program, "advance", NULL);
  for (cl_uint i = 0; i < 3; ++i) {
    cl_mem buffer =
        clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, count * sizeof(float), NULL, NULL);
    const cl_uint seed = 1000 + i;
    CHECK(clSetKernelArg(fill, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(fill, 1, sizeof seed, &seed));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, fill, 1, NULL, &count, NULL, 0, NULL, NULL));
    CHECK(clSetKernelArg(advance, i, sizeof(cl_mem), &buffer));
  }
  CHECK(clSetKernelArg(advance, 4, sizeof odd, &odd));
  double start = 0;
  for (cl_uint step = 0; step <= launches; ++step) {
    CHECK(clSetKernelArg(advance, 3, sizeof step, &step));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, advance, 1, NULL, &count, NULL, 0, NULL, NULL));
    CHECK(clFinish(gpu.queue));
    if (step == 0) start = now_ns();  // The first launch compiles.
  }
  printf("%.0f\n", (now_ns() - start) / launches);
  return 0;
}
