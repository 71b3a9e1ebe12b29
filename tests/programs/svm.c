// Passes shared virtual memory to a kernel, where the device has it.
#include "saxpy.h"

int main(void) {
  const Saxpy saxpy = open_saxpy();
  cl_command_queue queue = saxpy.gpu.queue;
  float* shared = clSVMAlloc(saxpy.gpu.context, CL_MEM_READ_WRITE, 2 * bytes, 0);
  SHOW(shared != NULL);
  if (shared != NULL) {
    const float three = 3;
    float copy[4] = {0};
    SHOW(clEnqueueSVMMemFill(queue, shared, &three, sizeof three, 2 * bytes, 0, NULL, NULL));
    SHOW(clSetKernelArgSVMPointer(saxpy.kernel, 2, shared));
    SHOW(clSetKernelArgSVMPointer(saxpy.kernel, 3, shared + elements));
    SHOW(launch(queue, saxpy.kernel, NULL, NULL));
    SHOW(clEnqueueSVMMemcpy(queue, CL_TRUE, copy, shared + elements, sizeof copy, 0, NULL, NULL));
    SHOW(copy[3]);
    SHOW(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, bytes, 0, NULL, NULL));
    SHOW(shared[1]);
    SHOW(clEnqueueSVMUnmap(queue, shared, 0, NULL, NULL));
    SHOW(clFinish(queue));
    clSVMFree(saxpy.gpu.context, shared);
  }
  close_saxpy(saxpy);
  return 0;
}
