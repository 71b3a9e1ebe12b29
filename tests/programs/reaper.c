// Adopts orphans, makes a call, and waits for all its children as a supervisor does.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "saxpy.h"

int main(void) {
  if (getpid() != 1) prctl(PR_SET_CHILD_SUBREAPER, 1);
  clFlush(NULL);
  if (fork() == 0) _exit(0);
  int children = 0;
  while (wait(NULL) > 0) ++children;
  SHOW(children);
  return 0;
}
