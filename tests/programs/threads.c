// Usage: threads [AT_ONCE [WAVES]]. Each thread sets its number as `count` and launches once, and
// none ends before all of its wave have done so.
#include <pthread.h>
#include <stdatomic.h>

#include "saxpy.h"

static Saxpy saxpy;
static pthread_barrier_t wave_done;
static atomic_int started;
// Oclgrind's queues are not safe to share.
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static void* work(void* kernel) {
  const cl_int number = ++started;
  for (int i = 0; i < 20; ++i) CHECK(clSetKernelArg(kernel, 0, sizeof number, &number));
  pthread_mutex_lock(&queue_lock);
  CHECK(launch(saxpy.gpu.queue, kernel, NULL, NULL));
  pthread_mutex_unlock(&queue_lock);
  pthread_barrier_wait(&wave_done);
  return NULL;
}

int main(int argc, char** argv) {
  static pthread_t workers[1024];
  static cl_kernel kernels[1024];
  const long at_once = argc > 1 ? strtol(argv[1], NULL, 10) : 8;
  const long waves = argc > 2 ? strtol(argv[2], NULL, 10) : 2;
  saxpy = open_saxpy();
  pthread_barrier_init(&wave_done, NULL, at_once);
  for (long i = 0; i < at_once; ++i) kernels[i] = new_kernel(&saxpy, 0);
  for (long wave = 0; wave < waves; ++wave) {
    for (long i = 0; i < at_once; ++i) CHECK(pthread_create(&workers[i], NULL, work, kernels[i]));
    for (long i = 0; i < at_once; ++i) pthread_join(workers[i], NULL);
  }
  SHOW(sum(saxpy.gpu.queue, saxpy.y));
  for (long i = 0; i < at_once; ++i) CHECK(clReleaseKernel(kernels[i]));
  close_saxpy(saxpy);
  return 0;
}
