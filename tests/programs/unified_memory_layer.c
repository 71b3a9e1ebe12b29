// Stands in for cl_intel_unified_shared_memory on a driver that has SVM, whose own copy it takes
// away: the extension does not promise that it works on such memory.
#include <string.h>

#include "layer.h"

static void* allocate(cl_context context, cl_device_id device, const cl_ulong* properties,
                      size_t size, cl_uint alignment, cl_int* status) {
  (void)device, (void)properties;
  if (status != NULL) *status = CL_SUCCESS;
  return driver->clSVMAlloc(context, CL_MEM_READ_WRITE, size, alignment);
}

static cl_int refuse(void) { return CL_INVALID_OPERATION; }

static void* find(cl_platform_id platform, const char* name) {
  if (strcmp(name, "clDeviceMemAllocINTEL") == 0) return allocate;
  if (strcmp(name, "clEnqueueMemcpyINTEL") == 0) return driver->clEnqueueSVMMemcpy;
  if (strcmp(name, "clSetKernelArgMemPointerINTEL") == 0) return driver->clSetKernelArgSVMPointer;
  return driver->clGetExtensionFunctionAddressForPlatform(platform, name);
}

static void change(struct _cl_icd_dispatch* dispatch) {
  dispatch->clGetExtensionFunctionAddressForPlatform = find;
  dispatch->clEnqueueSVMMemcpy = (void*)refuse;
}
