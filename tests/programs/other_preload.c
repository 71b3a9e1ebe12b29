// Another tool's preload, which finds the function that it hides through RTLD_NEXT.
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

cl_int clReleaseKernel(cl_kernel kernel) {
  puts("the other preload saw clReleaseKernel");
  return ((__typeof__(&clReleaseKernel))dlsym(RTLD_NEXT, "clReleaseKernel"))(kernel);
}
