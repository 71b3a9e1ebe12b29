#include "scale.h"

__kernel void sum(__global float* out, __global const float* in, int count) {
  const int lane = __builtin_amdgcn_workitem_id_x();
  float total = 0;
#pragma nounroll
  for (int i = 0; i < count; ++i) {
    total += scale(in, lane + 64 * i);
  }
  out[lane] = total;
}
