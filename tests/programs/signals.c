// Prints "ready", and then the number of each signal that it gets, until SIGTERM.
// SIGTSTP keeps its usual meaning.
#include <signal.h>
#include <stdio.h>

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGTSTP);
  sigprocmask(SIG_SETMASK, &all, NULL);
  setvbuf(stdout, NULL, _IOLBF, 0);
  puts("ready");
  for (int number = 0; sigwait(&all, &number) == 0 && number != SIGTERM;) printf("%d\n", number);
  return 42;
}
