// Usage: counted_calls FILE COUNT. Each of two threads makes numbered calls, and keeps in FILE how
// many have returned, where it survives any signal. The pid comes first.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "saxpy.h"

static volatile long* shared;
static long count;

static void* make_calls(void* slot) {
  const size_t thread = (size_t)slot;
  for (long number = 0; number < count; shared[thread] = ++number) {
    clSetKernelArg(NULL, number, thread, NULL);
  }
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  shared = mmap(NULL, 3 * sizeof(long), PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
  shared[0] = getpid();
  count = strtol(argv[2], NULL, 10);
  pthread_t second;
  pthread_create(&second, NULL, make_calls, (void*)2);
  make_calls((void*)1);
  return pthread_join(second, NULL);
}
