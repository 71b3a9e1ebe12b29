// Makes its first call with room for a socket, but not for the descriptor that comes over it.
#include <sys/resource.h>
#include <unistd.h>

#include "saxpy.h"

int main(void) {
  closefrom(3);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){4, 4});
  SHOW(clFinish(NULL));
  return 0;
}
