// Becomes a daemon, and closes every descriptor before and between its calls.
#include <unistd.h>

#include "saxpy.h"

int main(void) {
  if (daemon(0, 1) != 0) return 2;
  for (cl_uint number = 0; number < 30000; ++number) {
    if (number % 10000 == 0) closefrom(0);
    clSetKernelArg(NULL, number, 0, NULL);
  }
  return 0;
}
