// Goes through opencl.hpp, unoptimized, so that many frames lie between a line and its call.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include "saxpy.h"

int main() {
  const cl::Program program(saxpy_source, true);      // build
  const cl::Buffer buffer(CL_MEM_READ_WRITE, bytes);  // buffer
  cl::KernelFunctor<int, float, cl::Buffer, cl::Buffer> saxpy(program, "saxpy");
  saxpy(cl::EnqueueArgs(elements), 0, 1, buffer, buffer);  // first launch
  saxpy(cl::EnqueueArgs(elements), 0, 2, buffer, buffer);  // second launch
  return cl::finish();
}
