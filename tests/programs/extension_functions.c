// Calls a function that only clGetExtensionFunctionAddress* hands out.
#include <CL/cl_ext.h>

#include "saxpy.h"

int main(void) {
  const Saxpy saxpy = open_saxpy();
  cl_platform_id platform = saxpy.gpu.platform;
  SHOW(clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchFunctionKHR") != NULL);
  SHOW(clGetExtensionFunctionAddressForPlatform(platform, "clHostMemAllocINTEL") != NULL);
  SHOW(clGetExtensionFunctionAddress(NULL) != NULL);
  void* const found[] = {
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"),
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"),
      clGetExtensionFunctionAddress("clCreateProgramWithILKHR")};
  SHOW(found[0] == found[1]);
  for (int i = 0; i < 3; ++i) {
    cl_int status = 0;
    if (found[i] == NULL) continue;
    SHOW_STATUS(((clCreateProgramWithILKHR_fn)found[i])(saxpy.gpu.context, NULL, 0, &status));
  }
  const clRetainDeviceEXT_fn retain = clGetExtensionFunctionAddress("clRetainDeviceEXT");
  if (retain != NULL) SHOW(retain(NULL));
  close_saxpy(saxpy);
  return 0;
}
