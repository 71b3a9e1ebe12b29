// Works on part of a buffer with no local size, and moves data in every way that buffers allow.
#include "saxpy.h"

int main(void) {
  const Saxpy saxpy = open_saxpy();
  cl_command_queue queue = saxpy.gpu.queue;
  const cl_buffer_region half = {bytes / 2, bytes / 2};
  const cl_buffer_region start = {0, bytes / 2};
  cl_mem part = clCreateSubBuffer(saxpy.y, 0, CL_BUFFER_CREATE_TYPE_REGION, &start, NULL);
  const size_t offset = 8;
  const size_t global = 64;
  CHECK(clSetKernelArg(saxpy.kernel, 3, sizeof part, &part));
  SHOW(clEnqueueNDRangeKernel(queue, saxpy.kernel, 1, &offset, &global, NULL, 0, NULL, NULL));
  SHOW(clEnqueueTask(queue, saxpy.kernel, 0, NULL, NULL));

  const float one = 1;
  float host[elements] = {5};
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {16, 3, 1};
  SHOW(
      clEnqueueFillBuffer(queue, saxpy.x, &one, sizeof one, half.origin, half.size, 0, NULL, NULL));
  SHOW(clEnqueueWriteBuffer(queue, saxpy.x, CL_FALSE, 0, 100, host, 0, NULL, NULL));
  SHOW(clEnqueueCopyBuffer(queue, saxpy.x, saxpy.y, 0, half.origin, 200, 0, NULL, NULL));
  SHOW(clEnqueueReadBufferRect(queue, saxpy.y, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host, 0,
                               NULL, NULL));
  float* mapped = clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);
  SHOW(mapped[9]);
  SHOW(clEnqueueUnmapMemObject(queue, part, mapped, 0, NULL, NULL));
  SHOW(sum(queue, saxpy.y));
  CHECK(clReleaseMemObject(part));
  close_saxpy(saxpy);
  return 0;
}
