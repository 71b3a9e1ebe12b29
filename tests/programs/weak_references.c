// Prints which optional functions it finds, from a constructor. As a program, it then opens the
// libraries that its arguments name.
#include <dlfcn.h>
#include <stdio.h>

#define FUNCTIONS(X) X(clGetPlatformIDs) X(hipMalloc) X(roctxMarkA) X(cuptiSubscribe) X(odd_add)
#define DECLARE(name) __attribute__((weak)) void name(void);
FUNCTIONS(DECLARE)

static void (*const volatile in_data)(void) = clGetPlatformIDs;

__attribute__((constructor)) static void probe(void) {
#define PROBE(name) printf(#name " %d %d\n", (name) != NULL, dlsym(RTLD_DEFAULT, #name) != NULL);
  FUNCTIONS(PROBE)
  printf("in data %d\n", in_data != NULL);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (dlopen(argv[i], RTLD_LAZY) == NULL) return 1;
  }
  return 0;
}
