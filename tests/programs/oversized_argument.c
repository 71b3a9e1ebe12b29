// Built with AddressSanitizer: gives sizes far beyond its variables, which no driver reads.
#include "saxpy.h"

int main(void) {
  const int on_stack = 1;
  int* on_heap = calloc(1, sizeof *on_heap);
  for (size_t size = 8; size != 0; size <<= 3) {
    SHOW(clSetKernelArg(NULL, 0, size, &on_stack));
    SHOW(clSetKernelArg(NULL, 0, size, on_heap));
  }
  free(on_heap);
  return 0;
}
