#include <hip/hip_runtime.h>

extern "C" __global__ void shift(char tag, double by, float* data) {
  data[threadIdx.x] += tag * by;
}
