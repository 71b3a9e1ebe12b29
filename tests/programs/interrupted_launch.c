// Usage: interrupted_launch jump|cancel. A launch waits for a slow kernel under `check`, and is
// left by siglongjmp or has a cancellation pending. A later launch then writes a NaN.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "saxpy.h"

static Saxpy saxpy;
static sigjmp_buf escape;
static volatile int may_end;
static pthread_t main_thread;

static void jump(int signal) {
  siglongjmp(escape, signal);  // NOLINT(bugprone-signal-handler): this is under test.
}

static void hold_queue(void* interrupts) {
  usleep(300000);
  if (*(int*)interrupts) pthread_kill(main_thread, SIGUSR1);
  while (*(int*)interrupts && !may_end) usleep(1000);
}

static void* launch_while_cancelled(void* result) {
  pthread_cancel(pthread_self());
  *(cl_int*)result = launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL);
  return NULL;
}

int main(int argc, char** argv) {
  int interrupts = argc > 1 && is(argv[1], "jump");
  saxpy = open_saxpy();
  main_thread = pthread_self();
  signal(SIGUSR1, jump);
  CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
  if (sigsetjmp(escape, 1) == 0) {
    CHECK(clEnqueueNativeKernel(saxpy.gpu.queue, hold_queue, &interrupts, sizeof interrupts, 0,
                                NULL, NULL, 0, NULL, NULL));
    cl_int result = 1;
    pthread_t thread;
    if (interrupts) {
      launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL);
      for (;;) pause();
    }
    pthread_create(&thread, NULL, launch_while_cancelled, &result);
    pthread_join(thread, NULL);
    CHECK(result);
  }
  may_end = 1;
  const float not_a_number = __builtin_nanf("");
  CHECK(clSetKernelArg(saxpy.kernel, 1, sizeof not_a_number, &not_a_number));
  CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
  CHECK(clFinish(saxpy.gpu.queue));
  puts("done");
  return 0;
}
