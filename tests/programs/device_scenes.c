// Usage: device_scenes SCENE [COUNT].
#include <unistd.h>

#include "saxpy.h"

// Device i gets 1 + i MiB, and that many launches.
static void use_each_device(int shares_context, size_t unused_bytes) {
  cl_platform_id platform = NULL;
  cl_device_id devices[2];
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
  cl_context shared = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
  cl_context contexts[2];
  cl_mem buffers[2];
  for (int i = 0; i < 2; ++i) {
    contexts[i] = shares_context ? shared : clCreateContext(NULL, 1, &devices[i], NULL, NULL, NULL);
    buffers[i] = clCreateBuffer(contexts[i], 0, (size_t)(1 + i) << 20, NULL, NULL);
  }
  for (int i = 0; i < 2; ++i) {
    cl_command_queue queue = clCreateCommandQueue(contexts[i], devices[i], 0, NULL);
    Saxpy saxpy = {.x = buffers[i], .y = buffers[i]};
    saxpy.program =
        clCreateProgramWithSource(contexts[i], 1, (const char**)&saxpy_source, NULL, NULL);
    CHECK(clBuildProgram(saxpy.program, 1, &devices[i], NULL, NULL, NULL));
    cl_kernel kernel = new_kernel(&saxpy, elements);
    for (int k = 0; k <= i; ++k) CHECK(launch(queue, kernel, NULL, NULL));
    CHECK(clFinish(queue));
  }
  if (unused_bytes != 0) clCreateBuffer(shared, 0, unused_bytes, NULL, NULL);
}

static void launch_and_wait(Saxpy saxpy, int count, useconds_t pause) {
  for (int i = 0; i < count; ++i) {
    CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
    CHECK(clFinish(saxpy.gpu.queue));
    usleep(pause);
  }
}

// Then waits for its input to end, so that the recorder can be looked at.
static void make_sources(int count) {
  static char text[100000];
  const Gpu gpu = open_gpu();
  const char* source = memset(text, ' ', sizeof text - 1);
  for (int i = 0; i < count; ++i) {
    text[snprintf(text, 99, "kernel void k(global int* a) { *a = %d; }", i)] = ' ';
    CHECK(clReleaseProgram(clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL)));
  }
  puts("made");
  fflush(stdout);
  getchar();
}

int main(int argc, char** argv) {
  const int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
  if (is(argv[1], "contexts") || is(argv[1], "one-context"))
    use_each_device(is(argv[1], "one-context"), count);
  if (is(argv[1], "steps")) launch_and_wait(open_saxpy(), count, 5000);
  if (is(argv[1], "sources")) make_sources(count);
  // Another command runs between two launches.
  if (is(argv[1], "around")) {
    const Saxpy saxpy = open_saxpy();
    launch_and_wait(saxpy, 1, 0);
    CHECK(system(argv[2]));  // NOLINT(bugprone-command-processor)
    launch_and_wait(saxpy, 1, 0);
  }
}
