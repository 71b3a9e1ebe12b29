// Goes through opencl.hpp, unoptimized, so that many frames lie between a line and its call.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

constexpr const char* source = "kernel void fill(global int* out, int value) { *out = value; }";

int main() {
  const cl::Program program(source, true);                  // build
  const cl::Buffer buffer(CL_MEM_READ_WRITE, sizeof(int));  // buffer
  cl::KernelFunctor<cl::Buffer, int> fill(program, "fill");
  fill(cl::EnqueueArgs(1), buffer, 1);  // first launch
  fill(cl::EnqueueArgs(1), buffer, 2);  // second launch
  return cl::finish();
}
