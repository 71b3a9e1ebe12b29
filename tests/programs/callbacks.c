// Makes calls from inside callbacks.
#include <semaphore.h>

#include "saxpy.h"

static Saxpy saxpy;
static cl_command_queue second_queue;
static sem_t launched;

static void launch_another(cl_event event, cl_int state, void* unused) {
  (void)state, (void)unused;
  CHECK(launch(second_queue, saxpy.kernel, NULL, NULL));
  CHECK(clReleaseEvent(event));
  sem_post(&launched);
}

static void release_other(cl_mem buffer, void* other) {
  (void)buffer;
  CHECK(clReleaseMemObject(other));
}

static void make_kernel(cl_program program, void* kernel) {
  *(cl_kernel*)kernel = clCreateKernel(program, "saxpy", NULL);
}

int main(void) {
  saxpy = open_saxpy();
  const Gpu gpu = saxpy.gpu;
  second_queue = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
  sem_init(&launched, 0, 0);
  for (int i = 0; i < 20; ++i) {
    cl_event gate = clCreateUserEvent(gpu.context, NULL);
    cl_event event = NULL;
    CHECK(launch(gpu.queue, saxpy.kernel, &gate, &event));
    CHECK(clSetEventCallback(event, CL_COMPLETE, launch_another, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(gpu.queue));
    sem_wait(&launched);
    CHECK(clFinish(second_queue));
    CHECK(clReleaseEvent(gate));
  }
  SHOW(sum(gpu.queue, saxpy.y));

  cl_mem buffer = new_ramp(gpu);
  CHECK(clSetMemObjectDestructorCallback(buffer, release_other, new_ramp(gpu)));
  CHECK(clReleaseMemObject(buffer));

  const char* source = saxpy_source;
  cl_kernel kernel = NULL;
  cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
  SHOW(clBuildProgram(program, 0, NULL, NULL, make_kernel, &kernel));
  SHOW(clReleaseKernel(kernel));
  CHECK(clReleaseProgram(program));
  CHECK(clReleaseCommandQueue(second_queue));
  close_saxpy(saxpy);
  return 0;
}
