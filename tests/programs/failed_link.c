// A driver's link that fails and still returns a program, for its log, as the specification allows.
#include <CL/cl.h>
#include <stdio.h>

#ifdef DRIVER
cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id* devices,
                         const char* options, cl_uint count, const cl_program* inputs,
                         void (*notify)(cl_program, void*), void* data, cl_int* status) {
  (void)context, (void)device_count, (void)devices, (void)options, (void)count, (void)inputs;
  (void)notify, (void)data;
  static int program;
  if (status != NULL) *status = CL_LINK_PROGRAM_FAILURE;
  return (cl_program)&program;
}
#else
int main(void) { return clLinkProgram(NULL, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL) == NULL; }
#endif
