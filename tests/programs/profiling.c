// Looks for the profiling that a tracer turns on.
#include "saxpy.h"

static void examine(const Saxpy* saxpy, cl_command_queue queue) {
  cl_queue_properties list[8] = {0};
  size_t size = 0;
  SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof *list, list, NULL));
  SHOW(list[0]);
  SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 1, list, NULL));
  SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
  for (size_t i = 0; i < size / sizeof *list; ++i) SHOW(list[i]);

  cl_event event = NULL;
  cl_ulong time = 0;
  CHECK(launch(queue, saxpy->kernel, NULL, &event));
  CHECK(clWaitForEvents(1, &event));
  SHOW(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
  SHOW(time != 0);
  SHOW(clGetEventProfilingInfo(event, 0, sizeof time, &time, NULL));
  SHOW(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 1, &time, NULL));
  CHECK(clReleaseEvent(event));
  CHECK(clReleaseCommandQueue(queue));
}

int main(void) {
  const Saxpy saxpy = open_saxpy();
  const Gpu gpu = saxpy.gpu;
  const cl_queue_properties lists[][3] = {
      {0},
      {CL_QUEUE_PROPERTIES, 0},
      {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE},
      {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}};
  examine(&saxpy, clCreateCommandQueueWithProperties(gpu.context, gpu.device, NULL, NULL));
  for (size_t i = 0; i < sizeof lists / sizeof *lists; ++i) {
    examine(&saxpy, clCreateCommandQueueWithProperties(gpu.context, gpu.device, lists[i], NULL));
    examine(&saxpy, clCreateCommandQueue(gpu.context, gpu.device, lists[i][1], NULL));
  }
  close_saxpy(saxpy);
  return 0;
}
