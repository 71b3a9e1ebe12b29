// With LIBRARY, stands in for NCCL: as there, a collective launches a kernel that spins until the
// other ranks have launched theirs, and returns at once. Here the kernel is OpenCL's and never
// ends. Without it, a program of two ranks, of which rank 1 skips the collective.
#include <nccl.h>
#include <unistd.h>

#include "opencl_setup.h"

extern Gpu gpu;

#ifdef LIBRARY
Gpu gpu;

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId commId, int rank) {
  gpu = open_gpu();
  const char* source = "kernel void ring(global volatile int* flag) { while (*flag == 0) {} }";
  *comm = (ncclComm_t)clCreateKernel(build(gpu, source, ""), "ring", NULL);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
  cl_mem flag = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof(int), &(int){0}, NULL);
  CHECK(clSetKernelArg((cl_kernel)comm, 0, sizeof(cl_mem), &flag));
  CHECK(clEnqueueTask(gpu.queue, (cl_kernel)comm, 0, NULL, NULL));
  return ncclSuccess;
}
#else
int main(void) {
  const int rank = atoi(getenv("RANK"));
  ncclComm_t comm = NULL;
  ncclCommInitRank(&comm, 2, (ncclUniqueId){"job"}, rank);
  if (rank == 1) pause();
  ncclAllReduce(NULL, NULL, 1, ncclInt, ncclSum, comm, NULL);
  clFinish(gpu.queue);
}
#endif
