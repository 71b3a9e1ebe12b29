// Kernels whose signatures, like those of PyTorch and CUTLASS, say nothing of their tensors.
#include <cuda.h>

__global__ void root(const void* in, float shift, void* out) {}
__global__ void spoil(const __grid_constant__ CUtensorMap map, int byte) {}
__global__ void spoil_through(const CUtensorMap* map, int byte) {}
extern "C" __global__ void triton_4root(const void*, float, void*) {}
