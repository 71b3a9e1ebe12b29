// Usage: dying HOW. Makes 1000 numbered calls and two launches, and then ends badly.
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "saxpy.h"

static void crash_in_kernel(Gpu gpu) {
  cl_program program = build(gpu, "kernel void wild(global int* null) { *null = 1; }", NULL);
  cl_kernel kernel = clCreateKernel(program, "wild", NULL);
  cl_event gate = clCreateUserEvent(gpu.context, NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
  CHECK(launch(gpu.queue, kernel, &gate, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(gpu.queue));
}

static void hang(const Saxpy* saxpy) {
  cl_event never = clCreateUserEvent(saxpy->gpu.context, NULL);
  CHECK(launch(saxpy->gpu.queue, saxpy->kernel, &never, NULL));
  CHECK(clFinish(saxpy->gpu.queue));
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Saxpy saxpy = open_saxpy();
  for (cl_int i = 1; i <= 1000; ++i) CHECK(clSetKernelArg(saxpy.kernel, 0, sizeof i, &i));
  cl_event last = NULL;
  CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
  CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, &last));
  for (cl_int state = CL_QUEUED; state != CL_COMPLETE; usleep(1000)) {
    CHECK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
  }
  // The driver's compiler has installed handlers of its own.
  signal(SIGSEGV, SIG_DFL);
  signal(SIGABRT, SIG_DFL);
  void* unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (is(argv[1], "segv")) *(volatile int*)unreadable = 1;
  if (is(argv[1], "in_call")) clSetKernelArg(saxpy.kernel, 0, sizeof(cl_int), unreadable);
  if (is(argv[1], "in_kernel")) crash_in_kernel(saxpy.gpu);
  if (is(argv[1], "abort")) abort();
  if (is(argv[1], "_exit")) _exit(3);
  if (is(argv[1], "hang")) hang(&saxpy);
  return 2;
}
