// Lets go of a queue and a kernel while their launch still waits, and of a clone's original.
#include <unistd.h>

#include "saxpy.h"

int main(void) {
  const Saxpy saxpy = open_saxpy();
  const Gpu gpu = saxpy.gpu;
  cl_command_queue queue = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
  cl_kernel original = new_kernel(&saxpy, 100);
  cl_kernel clone = clCloneKernel(original, NULL);
  CHECK(clReleaseKernel(original));
  cl_event gate = clCreateUserEvent(gpu.context, NULL);
  cl_event done = NULL;
  SHOW(launch(queue, clone, &gate, &done));
  SHOW(clReleaseKernel(clone));
  SHOW(clReleaseCommandQueue(queue));
  SHOW(clSetUserEventStatus(gate, CL_COMPLETE));
  SHOW(clWaitForEvents(1, &done));
  SHOW(sum(gpu.queue, saxpy.y));
  CHECK(clReleaseEvent(gate));
  CHECK(clReleaseEvent(done));

  // Nothing ever waits for this one.
  SHOW(launch(gpu.queue, saxpy.kernel, NULL, NULL));
  SHOW(clFlush(gpu.queue));
  usleep(300000);
  return 0;
}
