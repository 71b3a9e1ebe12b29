// Kernels of every shape, for nvcc and hipcc alike.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include <cstddef>

enum class Mode : short { fast = -1, exact = 4 };
struct Base {
  int id;
};
struct Settings : Base {
  float scale[3];
  Mode mode;
  double* out;
};
struct alignas(64) Aligned {
  float value;
};
struct Large {
  char bytes[LARGE_SIZE];
};
struct Empty {};
typedef float real;

__global__ void saxpy(int count, real alpha, const real* __restrict__ x, real* y) {
  if (threadIdx.x < count) y[threadIdx.x] += alpha * x[threadIdx.x];
}

extern "C" __global__ void plain(char tag, double* out, size_t count) { out[count] = tag; }

namespace blas {
template <typename T, int Size>
__global__ void __launch_bounds__(256) reduce(const T* in,  // one (or more), a thread
                                              T* out /* ) */, bool negate = false) {
  __shared__ T tile[Size];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  *out = negate ? -tile[Size - 1 - threadIdx.x] : tile[0];
}
}  // namespace blas

namespace {
__global__ void hidden(unsigned* flag, int) { *flag = 1; }
}  // namespace

__global__ void configure(Settings settings, Mode mode, Empty nothing, float4 color) {
  *settings.out = settings.scale[1] + static_cast<int>(mode) + color.y;
}

__global__ void aligned(char tag, Aligned wide, float* out) { *out = tag + wide.value; }

__global__ void large(Large table, char* out) { *out = table.bytes[threadIdx.x]; }

__global__ void overloaded(int* whole) { *whole = 1; }
__global__ void overloaded(float* part) { *part = 1; }

template <typename Body>
__global__ void each(int count, Body body) {
  if (threadIdx.x < count) body(threadIdx.x);
}

template <typename... Values>
__global__ void sum(float* total, Values... values) {
  *total = (values + ...);
}

__global__ void callback(void (*visit)(int, float), int (*rows)[4]) {
  rows[0][0] = visit != nullptr;
}

#define FILL(name, type) \
  __global__ void name(type* target, type value) { *target = value; }
FILL(fill, int)

__global__ void idle() {}

int main(int argc, char**) {
  float* data = nullptr;
  float factor = argc;
  blas::reduce<float, 64><<<1, 64>>>(data, data);
  hidden<<<1, 1>>>(nullptr, 0);
  each<<<1, 1>>>(argc, [=] __device__(int i) { data[i] *= factor; });
  sum<<<1, 1>>>(data, 1, 2.0);
}
