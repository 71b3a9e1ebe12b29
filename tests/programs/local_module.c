// Usage: local_module MODULE. Runs the main function of a module loaded RTLD_LOCAL, as Python
// loads its extensions.
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char** argv) {
  void* module = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  return module != NULL ? ((int (*)(void))dlsym(module, "main"))() : 2;
}
