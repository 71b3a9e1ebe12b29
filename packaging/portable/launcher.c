// Starts the program FOLDER/NAME of the tarball with the libraries that lie beside it. On a system
// older than the one that built it, the bundled C and C++ runtime is used too. Both are arguments
// to the loader: LD_LIBRARY_PATH would reach the traced program.
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fail(const char* path) {
  dprintf(STDERR_FILENO, "gputap: cannot run %s: %s; unpack the tarball again, and keep it whole\n",
          path, strerror(errno));
  return 2;
}

int main(int argc, char** argv) {
  char* self = realpath("/proc/self/exe", NULL);
  if (self == NULL) return fail("/proc/self/exe");
  const int folder_length = (int)(strrchr(self, '/') - self);

  char built_on[16];
  snprintf(built_on, sizeof built_on, "%d.%d", __GLIBC__, __GLIBC_MINOR__);
  const int is_older = strverscmp(gnu_get_libc_version(), built_on) < 0;

  const char* theirs = getenv("LD_LIBRARY_PATH");
  const int has_theirs = theirs != NULL && *theirs != '\0';
  char* loader = "/lib64/ld-linux-x86-64.so.2";
  char* program = NULL;
  char* libraries = NULL;
  if (asprintf(&program, "%.*s/" FOLDER "/" NAME, folder_length, self) < 0 ||
      asprintf(&libraries, "%s$ORIGIN%s%s", is_older ? "$ORIGIN/../runtime:" : "",
               has_theirs ? ":" : "", has_theirs ? theirs : "") < 0 ||
      (is_older && asprintf(&loader, "%.*s/" FOLDER "/../runtime/ld-linux-x86-64.so.2",
                            folder_length, self) < 0)) {
    return fail(self);
  }
  if (access(program, R_OK) != 0) return fail(program);

  char* start[] = {"ld.so", "--argv0", self, "--library-path", libraries, program};
  char** words = calloc(sizeof start + (argc + 1) * sizeof *argv, 1);
  if (words == NULL) return fail(program);
  memcpy(mempcpy(words, start, sizeof start), argv + 1, argc * sizeof *argv);
  execv(loader, words);
  return fail(loader);
}
