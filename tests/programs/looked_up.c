// Reaches OpenCL through dlopen and dlsym alone, and closes the library in between.
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#define CALL(name) ((__typeof__(&(name)))dlsym(library, #name))

int main(void) {
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen("libOpenCL.so.1", RTLD_LAZY);
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    CALL(clGetPlatformIDs)(1, &platform, NULL);
    printf("%d\n", CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    printf("%s\n", dlerror() == NULL ? "no error" : "an error");
    if (round == 1) dlclose(library);
  }
  return 0;
}
