// Usage: interrupted jump|cancel. Leaves calls at random points, 2,000 times by siglongjmp from a
// timer's handler or 100 times by asynchronous cancellation. Then it calls clFinish 1,000 times.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "saxpy.h"

static sigjmp_buf escape;
static volatile sig_atomic_t has_called;

static void jump(int signal) {
  siglongjmp(escape, signal);  // NOLINT(bugprone-signal-handler): this is under test.
}

// The first call is left alone: it may take locks, also untraced.
static void* call_for_ever(void* in_thread) {
  static char large[20000];
  for (unsigned i = 0;; ++i) {
    clSetKernelArg(NULL, i, i % 512 == 0 ? sizeof large : 8, large);
    if (i != 0) continue;
    if (in_thread == NULL) setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 100}}, NULL);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    has_called = 1;
  }
  return NULL;
}

// From a frame that lies deeper than any that was left.
__attribute__((noinline)) static void finish(void) {
  volatile char padding[65536];
  padding[0] = 0;
  for (int i = (unsigned char)padding[0]; i < 1000; ++i) clFinish(NULL);
}

int main(int argc, char** argv) {
  static volatile int jumps;
  signal(SIGALRM, jump);
  if (argc > 1 && is(argv[1], "jump")) {
    sigsetjmp(escape, 1);
    if (jumps++ < 2000) call_for_ever(NULL);
  }
  for (int i = 0; jumps == 0 && i < 100; ++i) {
    pthread_t thread;
    has_called = 0;
    pthread_create(&thread, NULL, call_for_ever, argv);
    while (!has_called) sched_yield();
    pthread_cancel(thread);
    pthread_join(thread, NULL);
  }
  finish();
  return 0;
}
