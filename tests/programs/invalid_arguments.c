// Passes arguments that a driver refuses, among them pointers that it never follows.
#include <stdint.h>
#include <sys/mman.h>

#include "saxpy.h"

static void pass_nulls(const Saxpy* saxpy) {
  const Gpu gpu = saxpy->gpu;
  cl_int status = 0;
  size_t size = 7;
  SHOW(clGetPlatformIDs(0, NULL, NULL));
  SHOW(clGetPlatformIDs(1, NULL, NULL));
  SHOW(clGetDeviceIDs(gpu.platform, CL_DEVICE_TYPE_ALL, 1, NULL, NULL));
  SHOW(clGetDeviceInfo(gpu.device, CL_DEVICE_NAME, 0, NULL, NULL));
  SHOW(clGetDeviceInfo(NULL, CL_DEVICE_NAME, 0, NULL, &size));
  SHOW(size);
  SHOW_STATUS(clCreateContext(NULL, 1, NULL, NULL, NULL, &status));
  SHOW_STATUS(clCreateCommandQueue(NULL, gpu.device, 0, &status));
  SHOW_STATUS(clCreateCommandQueueWithProperties(gpu.context, NULL, NULL, &status));
  SHOW_STATUS(clCreateKernel(saxpy->program, NULL, &status));
  SHOW(clCreateBuffer(gpu.context, 0, 0, NULL, NULL) != NULL);
  SHOW(clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL));
  SHOW(clCreateKernelsInProgram(saxpy->program, 0, NULL, NULL));
  SHOW(clGetKernelArgInfo(NULL, 0, CL_KERNEL_ARG_NAME, 0, NULL, &size));
  SHOW(clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 0, NULL, &size));
  SHOW(clGetEventInfo(NULL, CL_EVENT_REFERENCE_COUNT, 0, NULL, &size));
  SHOW(clGetCommandQueueInfo(NULL, CL_QUEUE_REFERENCE_COUNT, 0, NULL, &size));
  SHOW(clEnqueueReadBuffer(gpu.queue, saxpy->x, CL_TRUE, 0, 4, NULL, 0, NULL, NULL));
  SHOW(launch(NULL, saxpy->kernel, NULL, NULL));
  SHOW(clWaitForEvents(1, NULL));
  SHOW(clFinish(NULL));
  SHOW(clReleaseCommandQueue(NULL));
  SHOW(clReleaseMemObject(NULL));
}

static void pass_wrong_values(const Saxpy* saxpy) {
  const Gpu gpu = saxpy->gpu;
  const size_t sizes[] = {elements, 7};
  const cl_queue_properties unknown[] = {0x7777, 1, 0};
  cl_int status = 0;
  cl_event untouched = (cl_event)&status;
  SHOW_STATUS(clCreateCommandQueueWithProperties(gpu.context, gpu.device, unknown, &status));
  SHOW_STATUS(clCreateKernel(saxpy->program, "absent", &status));
  SHOW(clSetKernelArg(saxpy->kernel, 4, sizeof status, &status));
  SHOW(clSetKernelArg(NULL, 0, SIZE_MAX, &status));
  SHOW(clBuildProgram(saxpy->program, 1, NULL, "-w", NULL, NULL));
  SHOW(clEnqueueNDRangeKernel(gpu.queue, saxpy->kernel, 1, NULL, sizes, sizes + 1, 0, NULL,
                              &untouched));
  SHOW(untouched == (cl_event)&status);
  SHOW(clEnqueueNDRangeKernel(gpu.queue, saxpy->kernel, UINT32_MAX, NULL, sizes, NULL, 0, NULL,
                              NULL));
}

static void pass_wild(const void* wild) {
  cl_int status = 0;
  SHOW(clSetKernelArg(NULL, 0, 64, wild));
  SHOW(clBuildProgram(NULL, 5, wild, wild, NULL, NULL));
  SHOW(clCompileProgram(NULL, 0, NULL, wild, 3, wild, (const char**)wild, NULL, NULL));
  SHOW(clEnqueueNDRangeKernel(NULL, NULL, 3, wild, wild, wild, 9, wild, (cl_event*)wild));
  SHOW(clGetDeviceInfo(NULL, CL_DEVICE_NAME, 64, (void*)wild, (size_t*)wild));
  SHOW_STATUS(clCreateCommandQueueWithProperties(NULL, NULL, wild, &status));
  SHOW_STATUS(clCreateProgramWithSource(NULL, 2, (const char**)wild, wild, &status));
  SHOW_STATUS(clCreateImage(NULL, 0, wild, wild, NULL, &status));
}

int main(void) {
  enum { page = 4096 };
  const Saxpy saxpy = open_saxpy();
  pass_nulls(&saxpy);
  pass_wrong_values(&saxpy);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(pages, 'x', page);
  mprotect(pages + page, page, PROT_NONE);
  pass_wild((void*)8);
  pass_wild((void*)UINTPTR_MAX);
  pass_wild(pages + page);
  pass_wild(pages + page - 12);
  SHOW(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
  SHOW(sum(saxpy.gpu.queue, saxpy.y));
  close_saxpy(saxpy);
  return 0;
}
