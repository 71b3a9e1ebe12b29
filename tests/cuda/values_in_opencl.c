// Usage: values_in_opencl SHIFT. Three of the kernels of values.cu, on the same data.
#include "opencl_setup.h"

enum { count = 1024 };

static const char* const source =
    "kernel void ramp(global float* values, int size) {\n"
    "  values[get_global_id(0)] = get_global_id(0);\n"
    "}\n"
    "kernel void reverse(global float* values) {\n"
    "  const float value = values[get_local_id(0)];\n"
    "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "  values[get_local_size(0) - 1 - get_local_id(0)] = value;\n"
    "}\n"
    "kernel void root(global const float* in, float shift, global float* out) {\n"
    "  out[get_global_id(0)] = sqrt(in[get_global_id(0)] + shift);\n"
    "}\n";

int main(int argc, char** argv) {
  const Gpu gpu = open_gpu();
  cl_program program = build(gpu, source, "");
  cl_mem in = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, count * sizeof(float), NULL, NULL);
  cl_mem out = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, count * sizeof(float), NULL, NULL);
  cl_kernel kernels[] = {clCreateKernel(program, "ramp", NULL),
                         clCreateKernel(program, "reverse", NULL),
                         clCreateKernel(program, "root", NULL)};
  const int size = count;
  const float shift = strtof(argv[argc - 1], NULL);
  CHECK(clSetKernelArg(kernels[0], 1, sizeof size, &size));
  CHECK(clSetKernelArg(kernels[2], 1, sizeof shift, &shift));
  CHECK(clSetKernelArg(kernels[2], 2, sizeof(cl_mem), &out));
  for (int i = 0; i < 3; ++i) {
    const size_t items = count;
    CHECK(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &in));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, kernels[i], 1, NULL, &items, &items, 0, NULL, NULL));
  }
  CHECK(clFinish(gpu.queue));
  close_gpu(gpu);
}
