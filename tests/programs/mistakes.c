// Fails calls and leaks objects. Tests find the lines by their comments.
#include "saxpy.h"

int main(void) {
  const Saxpy saxpy = open_saxpy();
  const Gpu gpu = saxpy.gpu;
  for (int i = 0; i < 3; ++i) {
    clSetKernelArg(saxpy.kernel, 9, sizeof i, &i);      // bad index
    clCreateBuffer(gpu.context, 0, 10000, NULL, NULL);  // leaked buffers
  }
  clCreateKernel(saxpy.program, "absent", NULL);  // bad name
  cl_mem brief = clCreateBuffer(gpu.context, 0, 500000, NULL, NULL);
  CHECK(clRetainMemObject(brief));
  CHECK(clReleaseMemObject(brief));
  CHECK(clReleaseMemObject(brief));
  CHECK(clReleaseMemObject(clCreateBuffer(gpu.context, 0, 400000, NULL, NULL)));

  cl_event event = NULL;
  const size_t sizes[] = {elements, 7};
  cl_command_queue queue = gpu.queue;
  clEnqueueNDRangeKernel(queue, saxpy.kernel, 1, NULL, sizes, NULL, 0, NULL, &event);     // event
  clEnqueueNDRangeKernel(queue, saxpy.kernel, 1, NULL, sizes, sizes + 1, 0, NULL, NULL);  // size
  CHECK(clFinish(queue));

  const char* source = "kernel void broken() { nonsense }";
  cl_program broken = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
  clBuildProgram(broken, 0, NULL, NULL, NULL, NULL);  // bad source
  CHECK(clReleaseProgram(broken));
  close_saxpy(saxpy);
  return 0;
}
