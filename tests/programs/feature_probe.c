// Asks the dynamic linker what exists, as programs with optional OpenCL support do.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void probe(const char* where, void* handle, const char* name) {
  dlerror();
  const void* symbol = dlsym(handle, name);
  printf("%s in %s: found %d, error %d\n", name, where, symbol != NULL, dlerror() != NULL);
}

static void probe_everywhere(const char* name) {
  probe("the default scope", RTLD_DEFAULT, name);
  probe("the next objects", RTLD_NEXT, name);
  probe("the program", dlopen(NULL, RTLD_LAZY), name);
  probe("libm", dlopen("libm.so.6", RTLD_LAZY), name);
}

int main(void) {
  probe_everywhere("clGetPlatformIDs");
  probe_everywhere("puts");
  probe_everywhere("no_such_function");
  void* library = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
  probe("the loader", library, "clGetPlatformIDs");
  probe("the loader", library, "clCreateCommandBufferKHR");
  probe_everywhere("clGetPlatformIDs");
  dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_GLOBAL);
  probe_everywhere("clGetPlatformIDs");
  probe_everywhere("clCreateCommandBufferKHR");
  return 0;
}
