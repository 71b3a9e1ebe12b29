#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(status) check_status(status, __LINE__)

inline void check_status(cudaError_t status, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "line %d: CUDA error %d\n", line, status);
  std::exit(1);
}
