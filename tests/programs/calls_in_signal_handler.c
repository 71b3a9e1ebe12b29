// A timer's handler makes calls while the thread is making others. Prints how many in all.
#include <signal.h>
#include <sys/time.h>

#include "saxpy.h"

static volatile sig_atomic_t handled;

static void handle(int signal) {
  (void)signal;
  clFlush(NULL);  // NOLINT(bugprone-signal-handler): this is under test.
  ++handled;
}

int main(void) {
  clFlush(NULL);
  signal(SIGALRM, handle);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  int made = 1;
  for (; handled < 200; ++made) clSetKernelArg(NULL, made, 0, NULL);
  signal(SIGALRM, SIG_IGN);
  printf("%d\n", made + handled);
  return 0;
}
