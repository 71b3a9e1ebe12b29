// Kernels with state besides their buffers: a static variable, and a texture object.
#include <cuda.h>

#include "../gpu/programs/check.cuh"

namespace tally {
static __device__ int steps;
}

__global__ void step(float* out) { *out = ++tally::steps; }
__global__ void sample(cudaTextureObject_t texture, float* out) {
  *out = tex1Dfetch<float>(texture, 0);
}

int main() {
  float* out = nullptr;
  CHECK(cudaMalloc(&out, sizeof *out));
  step<<<1, 1>>>(out);
  step<<<1, 1>>>(out);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_LINEAR};
  resource.res.linear = {reinterpret_cast<CUdeviceptr>(out), CU_AD_FORMAT_FLOAT, 1, sizeof *out};
  const CUDA_TEXTURE_DESC reading{};
  CUtexObject texture = 0;
  if (cuTexObjectCreate(&texture, &resource, &reading, nullptr) != CUDA_SUCCESS) return 1;
  sample<<<1, 1>>>(texture, out);
  CHECK(cudaDeviceSynchronize());
}
