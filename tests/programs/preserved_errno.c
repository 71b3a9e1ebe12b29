// Checks errno and the signal mask around calls for which the driver touches neither.
#include <errno.h>
#include <signal.h>

#include "saxpy.h"

int main(void) {
  errno = EDOM;
  const cl_int first_call = clFinish(NULL);
  SHOW(errno);
  SHOW(first_call);
  sigset_t blocked;
  sigprocmask(SIG_SETMASK, NULL, &blocked);
  SHOW(sigisemptyset(&blocked));

  static char fragmented[30000];
  int changed = 0;
  for (int i = 0; i < 3000; ++i) {
    errno = EDOM;
    clSetKernelArg(NULL, 0, i % 100 == 0 ? sizeof fragmented : 4000, fragmented);
    clSetKernelArg(NULL, 0, 4, (void*)8);
    changed += errno != EDOM;
  }
  SHOW(changed);
  return 0;
}
