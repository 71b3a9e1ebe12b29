// Follows its input, a word at a time. A number launches saxpy that often, with `count` set to the
// launch's number; its other arguments are set once, at the start. Each word is echoed when done.
#include <dlfcn.h>
#include <signal.h>

#include "saxpy.h"

// These are found only where a test preloads or traces them.
static void call(const char* function, const char* argument) {
  ((int (*)(const char*))dlsym(RTLD_DEFAULT, function))(argument);
}

int main(void) {
  const Saxpy saxpy = open_saxpy();
  cl_int number = 0;
  for (char word[64]; scanf("%63s", word) == 1; puts(word), fflush(stdout)) {
    if (word[0] == '+') call("roctxRangePushA", word + 1);
    if (word[0] == '-') call("roctxRangePop", NULL);
    if (word[0] == '<') call("roctxRangeStartA", word + 1);
    if (word[0] == '>') call("roctxRangeStop", (const char*)1);
    if (word[0] == '!') call(word + 1, NULL);
    if (is(word, "die")) raise(SIGKILL);
    for (long left = strtol(word, NULL, 10); left > 0; --left) {
      ++number;
      CHECK(clSetKernelArg(saxpy.kernel, 0, sizeof number, &number));
      CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
    }
    CHECK(clFinish(saxpy.gpu.queue));
  }
  close_saxpy(saxpy);
  return 0;
}
