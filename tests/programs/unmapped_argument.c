// Passes memory that was readable at an earlier call and has gone since. No driver follows it.
#include <malloc.h>
#include <sys/mman.h>

#include "saxpy.h"

static void pass(size_t address) {
  SHOW(clSetKernelArg(NULL, 0, sizeof(int), (void*)address));
  SHOW(clBuildProgram(NULL, 0, NULL, (char*)address, NULL, NULL));
}

int main(void) {
  enum { size = 1 << 20 };
  void* page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pass((size_t)page);
  munmap(page, size);
  pass((size_t)page);
  // The first block is a mapping that free removes, the second the heap's end, which it trims.
  for (int threshold = size / 2; threshold <= size * 2; threshold *= 4) {
    mallopt(M_MMAP_THRESHOLD, threshold);
    char* block = calloc(size, 1);
    const volatile size_t address = (size_t)(block + size - 8);
    pass(address);
    free(block);
    pass(address);
  }
  return 0;
}
