// Usage: deep_binding MODULE lazy|now|unused. Opens a module RTLD_DEEPBIND, and runs its main
// function unless it is to stay unused.
#include <dlfcn.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  void* module = dlopen(argv[1], RTLD_DEEPBIND | (strcmp(argv[2], "lazy") ? RTLD_NOW : RTLD_LAZY));
  if (module == NULL) return 2;
  return strcmp(argv[2], "unused") == 0 ? 0 : ((int (*)(void))dlsym(module, "main"))();
}
