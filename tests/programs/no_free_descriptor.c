// Makes its first call with room for a socket, but not for the descriptor that comes over it.
// Given any argument, it has no room for the socket either.
#include <sys/resource.h>
#include <unistd.h>

#include "saxpy.h"

int main(int argc, char** argv) {
  (void)argv;
  closefrom(3);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){argc > 1 ? 3 : 4, 4});
  SHOW(clFinish(NULL));
  return 0;
}
