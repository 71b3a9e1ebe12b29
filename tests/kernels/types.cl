#include "real.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct {
  char tag;
  real3 origin;
  uint steps[2];
} Ray;
enum Mode { fast = 1, exact = 4 };

float not_a_kernel(float kernel_size, int kernel_) { return __builtin_vendor_only(kernel_size); }

kernel void scale(int, real, global const real*);
kernel void scale(const int count, real alpha, global const real* restrict x) {}

__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void shapes(
    Ray ray, enum Mode mode, __constant uint4* table, __local float scratch[], unsigned char flag,
    const __global half* small, __global Ray* rays) {}

KERNEL void pictures(read_only image2d_t from, write_only image3d_t to, sampler_t sampler) {}

#if __OPENCL_C_VERSION__ >= 200
kernel void piped(read_only pipe int queue, global atomic_int* count) {}
#endif

kernel void unknown(global vendor_t* data, vendor_t value, int count) {}
