// Usage: children HOW. Calls clFlush, starts a copy of itself that calls clFinish, and if it is
// still there calls clFlush again. Except for a plain fork, the copy gets an empty environment.
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "saxpy.h"

static int be_child(void) { return clFinish(NULL) == CL_INVALID_COMMAND_QUEUE ? 0 : 1; }

static int start(const char* how, char* self) {
  char* arguments[] = {self, "child", NULL};
  char* empty[] = {NULL};
  char command[4200];
  snprintf(command, sizeof command, "exec \"%s\" child", self);
  pid_t child = -1;
  if (is(how, "fork")) child = fork();
  if (is(how, "raw_fork")) child = (pid_t)syscall(SYS_fork);
  if (child == 0) exit(be_child());
  clearenv();
  if (is(how, "execve")) execve(self, arguments, empty);
  if (is(how, "execv")) execv(self, arguments);
  if (is(how, "execlp")) execlp(self, self, "child", NULL);
  if (is(how, "execle")) execle(self, self, "child", NULL, empty);
  if (is(how, "fexecve")) fexecve(open(self, O_RDONLY), arguments, empty);
  if (is(how, "execveat")) execveat(AT_FDCWD, self, arguments, empty, 0);
  if (is(how, "posix_spawn")) posix_spawn(&child, self, NULL, NULL, arguments, empty);
  // NOLINTBEGIN(bugprone-command-processor, bugprone-unsafe-functions): these are under test.
  if (is(how, "system")) return system(command);
  if (is(how, "popen")) return pclose(popen(command, "r"));
  if (is(how, "vfork")) child = vfork();
  if (child == 0) _exit(execve(self, arguments, empty));
  // NOLINTEND(bugprone-command-processor, bugprone-unsafe-functions)
  int status = 1;
  return wait(&status) == child && wait(NULL) == -1 ? status : 1;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (is(argv[1], "child")) return be_child();
  clFlush(NULL);
  const int status = start(argv[1], argv[0]);
  clFlush(NULL);
  return status != 0;
}
