// For each number that it reads, makes that many numbered calls, and then prints the total so far.
// The calls fail in the loader, so no driver starts and no file is written.
#include "saxpy.h"

int main(void) {
  long total = 0;
  char line[32];
  while (fgets(line, sizeof line, stdin) != NULL) {
    for (long left = strtol(line, NULL, 10); left > 0; --left) {
      const unsigned long noise = (unsigned long)total * total * 0x9e3779b97f4a7c15;
      clSetKernelArg(NULL, total++, sizeof noise, &noise);
    }
    printf("%ld\n", total);
    fflush(stdout);
  }
  return 0;
}
