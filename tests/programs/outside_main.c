// Makes calls before main, in a thread's last moments, and at each stage of exit.
#include <pthread.h>

#include "saxpy.h"

static Saxpy saxpy;

static void set_count(void* unused) {
  (void)unused;
  const cl_int count = elements;
  SHOW(clSetKernelArg(saxpy.kernel, 0, sizeof count, &count));
}

static void* end_with_a_call(void* unused) {
  set_count(unused);
  pthread_key_t key = 0;
  pthread_key_create(&key, set_count);
  pthread_setspecific(key, &saxpy);
  return NULL;
}

static void launch_at_exit(void) {
  SHOW(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
  SHOW(sum(saxpy.gpu.queue, saxpy.y));
}

__attribute__((constructor)) static void before_main(void) {
  saxpy = open_saxpy();
  SHOW(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
  SHOW(clFinish(saxpy.gpu.queue));
}

__attribute__((destructor)) static void after_exit_handlers(void) { set_count(NULL); }

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, end_with_a_call, NULL);
  pthread_join(thread, NULL);
  return atexit(launch_at_exit);
}
