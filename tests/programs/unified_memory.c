// Doubles the last three of four floats in memory from cl_intel_unified_shared_memory.
#include <CL/cl_ext.h>

#include "opencl_setup.h"

#define FIND(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(gpu.platform, #name))

int main(void) {
  const Gpu gpu = open_gpu();
  const char* source = "kernel void twice(global float* data) { data[get_global_id(0)] *= 2; }";
  cl_kernel kernel = clCreateKernel(build(gpu, source, ""), "twice", NULL);
  const float host[] = {1, 2, 3, 4};
  const size_t count = 3;
  float* data = FIND(clDeviceMemAllocINTEL)(gpu.context, gpu.device, NULL, sizeof host, 0, NULL);
  CHECK(FIND(clEnqueueMemcpyINTEL)(gpu.queue, CL_TRUE, data, host, sizeof host, 0, NULL, NULL));
  CHECK(FIND(clSetKernelArgMemPointerINTEL)(kernel, 0, data + 1));
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  CHECK(clFinish(gpu.queue));
  return 0;
}
