// Looks for the references that a tracer's events hold.
#include <stdatomic.h>
#include <unistd.h>

#include "saxpy.h"

#define SHOW_COUNT(query, object, name)                     \
  do {                                                      \
    cl_uint count = 0;                                      \
    CHECK(query(object, name, sizeof count, &count, NULL)); \
    printf("%s = %u\n", #name, count);                      \
  } while (0)

static atomic_int destroyed;

static void buffer_destroyed(cl_mem buffer, void* unused) {
  (void)buffer, (void)unused;
  ++destroyed;
}

static void context_destroyed(cl_context context, void* unused) {
  (void)context, (void)unused;
  ++destroyed;
}

// A driver's own threads drop their references a moment after a command has ended.
static void settle(void) { usleep(100000); }

// Neither clFinish nor clWaitForEvents, at which a tracer is likely to tidy up.
static void poll_until_done(cl_command_queue queue, cl_event event) {
  CHECK(clFlush(queue));
  for (cl_int state = CL_QUEUED; state != CL_COMPLETE; usleep(1000)) {
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
  }
  settle();
}

int main(void) {
  const Saxpy saxpy = open_saxpy();
  const Gpu gpu = saxpy.gpu;
  cl_event event = NULL;
  for (int i = 0; i < 3; ++i) CHECK(launch(gpu.queue, saxpy.kernel, NULL, NULL));
  CHECK(launch(gpu.queue, saxpy.kernel, NULL, &event));
  poll_until_done(gpu.queue, event);
  SHOW_COUNT(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT);
  SHOW_COUNT(clGetMemObjectInfo, saxpy.y, CL_MEM_REFERENCE_COUNT);
  SHOW_COUNT(clGetKernelInfo, saxpy.kernel, CL_KERNEL_REFERENCE_COUNT);
  SHOW_COUNT(clGetProgramInfo, saxpy.program, CL_PROGRAM_REFERENCE_COUNT);
  SHOW_COUNT(clGetContextInfo, gpu.context, CL_CONTEXT_REFERENCE_COUNT);
  SHOW_COUNT(clGetCommandQueueInfo, gpu.queue, CL_QUEUE_REFERENCE_COUNT);
  CHECK(clReleaseEvent(event));

  cl_mem scratch = new_ramp(gpu);
  CHECK(clSetMemObjectDestructorCallback(scratch, buffer_destroyed, NULL));
  CHECK(clEnqueueCopyBuffer(gpu.queue, saxpy.y, scratch, 0, 0, bytes, 0, NULL, NULL));
  CHECK(clFlush(gpu.queue));
  settle();
  CHECK(clReleaseMemObject(scratch));
  SHOW(destroyed);

  CHECK(clSetContextDestructorCallback(gpu.context, context_destroyed, NULL));
  CHECK(launch(gpu.queue, saxpy.kernel, NULL, NULL));
  CHECK(clFlush(gpu.queue));
  settle();
  close_saxpy(saxpy);
  SHOW(destroyed);
  return 0;
}
