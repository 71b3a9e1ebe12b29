// Gives cl_khr_command_buffer the version in COMMAND_BUFFER_VERSION. It also stands in for the
// mutable dispatch of that time, whose updates it accepts and ignores.
#include <stdlib.h>
#include <string.h>

#include "layer.h"

static clCreateCommandBufferKHR_fn real_create;
static clCommandNDRangeKernelKHR_fn real_add;

static cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value,
                          size_t* size_out) {
  if (name != CL_DEVICE_EXTENSIONS_WITH_VERSION)
    return driver->clGetDeviceInfo(device, name, size, value, size_out);
  const cl_version version = strtoul(getenv("COMMAND_BUFFER_VERSION"), NULL, 0);
  const cl_name_version extensions[] = {
      {version, "cl_khr_command_buffer"},
      {CL_MAKE_VERSION(0, 9, version < CL_MAKE_VERSION(0, 9, 5) ? 0 : 3),
       "cl_khr_command_buffer_mutable_dispatch"}};
  if (size >= sizeof extensions) memcpy(value, extensions, sizeof extensions);
  if (size_out != NULL) *size_out = sizeof extensions;
  return CL_SUCCESS;
}

static cl_command_buffer_khr create(cl_uint count, const cl_command_queue* queues,
                                    const cl_properties* properties, cl_int* status) {
  (void)properties;
  return real_create(count, queues, NULL, status);
}

static cl_int add(cl_command_buffer_khr commands, cl_command_queue queue,
                  const cl_properties* properties, cl_kernel kernel, cl_uint dimensions,
                  const size_t* offset, const size_t* global, const size_t* local, cl_uint count,
                  const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                  cl_mutable_command_khr* handle) {
  (void)properties;
  if (handle != NULL) *handle = (cl_mutable_command_khr)kernel;
  return real_add(commands, queue, NULL, kernel, dimensions, offset, global, local, count, waits,
                  point, NULL);
}

static cl_int accept(void) { return CL_SUCCESS; }

static void* find(cl_platform_id platform, const char* name) {
  void* function = driver->clGetExtensionFunctionAddressForPlatform(platform, name);
  if (strcmp(name, "clUpdateMutableCommandsKHR") == 0) return accept;
  if (strcmp(name, "clCreateCommandBufferKHR") == 0) return real_create = function, create;
  if (strcmp(name, "clCommandNDRangeKernelKHR") == 0) return real_add = function, add;
  return function;
}

static void change(struct _cl_icd_dispatch* dispatch) {
  dispatch->clGetDeviceInfo = device_info;
  dispatch->clGetExtensionFunctionAddressForPlatform = find;
}
