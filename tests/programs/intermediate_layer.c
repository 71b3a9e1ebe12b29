// Stands in for a driver that takes SPIR-V. A module is its magic number and then OpenCL C, in
// which specialization constant 7 is the macro CONSTANT.
#include <stdio.h>
#include <string.h>

#include "layer.h"

static cl_program specialized;
static int constant;

static cl_program create(cl_context context, const void* module, size_t size, cl_int* status) {
  const char* source = (const char*)module + 4;
  size -= 4;
  return driver->clCreateProgramWithSource(context, 1, &source, &size, status);
}

static cl_int specialize(cl_program program, cl_uint id, size_t size, const void* value) {
  if (id != 7 || size != sizeof constant) return CL_INVALID_VALUE;
  specialized = program;
  memcpy(&constant, value, size);
  return CL_SUCCESS;
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices,
                    const char* options, void (*callback)(cl_program, void*), void* data) {
  char all[256];
  snprintf(all, sizeof all, "%s -DCONSTANT=%d", options != NULL ? options : "",
           program == specialized ? constant : 0);
  return driver->clBuildProgram(program, count, devices, all, callback, data);
}

static void change(struct _cl_icd_dispatch* dispatch) {
  dispatch->clCreateProgramWithIL = create;
  dispatch->clSetProgramSpecializationConstant = specialize;
  dispatch->clBuildProgram = build;
}
