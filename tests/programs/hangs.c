// Usage: hangs SCENE. Each scene blocks for good.
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "opencl_setup.h"

static const char* source =
    "kernel void quick(global int* flag) { flag[1] = 1; }\n"
    "kernel void spin(global volatile int* flag) { while (flag[0] == 0) {} }\n";

static Gpu gpu;
static cl_program program;
static cl_mem flag;
static int host[2];

static cl_event launch(cl_command_queue queue, const char* name, cl_event after) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  cl_event event = NULL;
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &flag));
  CHECK(clEnqueueTask(queue, kernel, after ? 1 : 0, after ? &after : NULL, &event));  // launch
  return event;
}

static cl_command_queue new_queue(cl_command_queue_properties properties) {
  return clCreateCommandQueue(gpu.context, gpu.device, properties, NULL);
}

static cl_event user_event(void) {
  return clCreateUserEvent(gpu.context, NULL);  // user event
}

static void* read_flag(void* queue) {
  CHECK(clEnqueueReadBuffer(queue, flag, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
  return NULL;
}

// The first three finish only after the thread has blocked.
static void* set_later(void* event) {
  usleep(300000);
  CHECK(clSetUserEventStatus(event, CL_COMPLETE));
  return NULL;
}

static void running(int is_held) {
  cl_event gate = is_held ? user_event() : NULL;
  for (int i = 0; i < 7; ++i) launch(gpu.queue, i == 3 ? "spin" : "quick", i == 0 ? gate : NULL);
  pthread_t thread;
  if (is_held) pthread_create(&thread, NULL, set_later, gate);
  CHECK(clFinish(gpu.queue));  // finish
}

static void unset_event(void) {
  cl_event never = user_event();
  cl_event written = NULL;
  CHECK(clEnqueueWriteBuffer(new_queue(0), flag, CL_FALSE, 0, 4, host, 1, &never, &written));
  launch(gpu.queue, "quick", written);
  CHECK(clFinish(gpu.queue));
}

// Only the barrier ties launch 3 to launch 2. Launch 1 is stuck too, but is nothing to them.
static void out_of_order(void) {
  cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  launch(new_queue(0), "quick", user_event());
  launch(queue, "spin", NULL);
  CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
  cl_event last = launch(queue, "quick", NULL);
  CHECK(clWaitForEvents(1, &last));
}

static void two_threads(void) {
  cl_command_queue other = new_queue(0);
  cl_event marker = NULL;
  launch(gpu.queue, "spin", NULL);
  CHECK(clEnqueueMarkerWithWaitList(gpu.queue, 0, NULL, &marker));
  CHECK(clEnqueueBarrierWithWaitList(other, 1, &marker, NULL));
  pthread_t thread;
  pthread_create(&thread, NULL, read_flag, other);
  CHECK(clFinish(gpu.queue));
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  gpu = open_gpu();
  program = build(gpu, source, "");
  flag = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof host, host, NULL);
  if (strcmp(argv[1], "running") == 0) running(0);
  if (strcmp(argv[1], "held") == 0) running(1);
  if (strcmp(argv[1], "unset_event") == 0) unset_event();
  if (strcmp(argv[1], "out_of_order") == 0) out_of_order();
  if (strcmp(argv[1], "two_threads") == 0) two_threads();
}
