// Two kernels of one out-of-order queue, each of which runs until it has seen the other.
// They then go on for far longer than device times can be out on the host's clock.
#include "opencl_setup.h"

int main(void) {
  const Gpu gpu = open_gpu();
  cl_program program =
      build(gpu,
            "kernel void meet(volatile global int* n) { atomic_inc(n); while (*n < 2) {}"
            "for (int i = 0; i < 60000000 && *n; ++i) {} }",
            NULL);
  cl_kernel kernel = clCreateKernel(program, "meet", NULL);
  cl_command_queue queue =
      clCreateCommandQueue(gpu.context, gpu.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  static _Alignas(128) cl_int arrived;
  const size_t size = 1;
  // With one buffer for both, the driver would have the second wait for the first.
  for (int i = 0; i < 2; ++i) {
    cl_mem counter =
        clCreateBuffer(gpu.context, CL_MEM_USE_HOST_PTR, sizeof arrived, &arrived, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &counter));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
  }
  return clFinish(queue);
}
