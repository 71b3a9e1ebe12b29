// Holds one launch back with a user event while later ones overtake it.
#include "saxpy.h"

int main(void) {
  const Saxpy saxpy = open_saxpy();
  const Gpu gpu = saxpy.gpu;
  cl_command_queue queue =
      clCreateCommandQueue(gpu.context, gpu.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cl_event gate = clCreateUserEvent(gpu.context, NULL);
  cl_event held = NULL;
  cl_event chain[40];
  CHECK(launch(queue, saxpy.kernel, &gate, &held));
  for (int i = 0; i < 40; ++i) {
    CHECK(launch(queue, saxpy.kernel, i > 0 ? &chain[i - 1] : NULL, &chain[i]));
  }
  SHOW(clWaitForEvents(1, &chain[39]));
  cl_int state = 0;
  CHECK(clGetEventInfo(held, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
  SHOW(state == CL_COMPLETE);
  SHOW(clGetEventProfilingInfo(gate, CL_PROFILING_COMMAND_END, 0, NULL, NULL));
  SHOW(clSetUserEventStatus(gate, CL_COMPLETE));
  SHOW(clEnqueueBarrier(queue));
  SHOW(sum(queue, saxpy.y));
  for (int i = 0; i < 40; ++i) CHECK(clReleaseEvent(chain[i]));
  CHECK(clReleaseEvent(held));
  CHECK(clReleaseEvent(gate));
  CHECK(clReleaseCommandQueue(queue));
  close_saxpy(saxpy);
  return 0;
}
