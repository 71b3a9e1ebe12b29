// Stands in for cl_intel_unified_shared_memory on a driver that has SVM, whose own copy it takes
// away: the extension does not promise that it works on such memory.
#include <CL/cl_layer.h>
#include <string.h>

static struct _cl_icd_dispatch ours;
static const struct _cl_icd_dispatch* driver;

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

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value_size >= sizeof version) *(cl_layer_api_version*)param_value = version;
  if (param_value_size_ret != NULL) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const struct _cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const struct _cl_icd_dispatch** layer_dispatch_ret) {
  driver = target_dispatch;
  ours.clGetExtensionFunctionAddressForPlatform = find;
  ours.clEnqueueSVMMemcpy = (void*)refuse;
  *num_entries_ret = num_entries;
  *layer_dispatch_ret = &ours;
  return CL_SUCCESS;
}
