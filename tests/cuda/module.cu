// Three modules that have kernels of the same names.
#if MODULE == 1
extern "C" __global__ void shift(char tag, double by, float* data) { data[tag] += by; }
extern "C" __global__ void only_here(float* sums, int amount) { *sums += amount; }
#elif MODULE == 2
extern "C" __global__ void shift(float* cells, int steps) { cells[0] += steps; }
#else
extern "C" __global__ void shift(short* unused) { *unused = 3; }
#endif

extern "C" __global__ void everywhere(float* out, int value) { *out = value; }

// It does not compress, so the size of a trace tells how many of the modules it holds.
struct Noise {
  unsigned long words[2048] = {};

  constexpr Noise() {
    unsigned long state = MODULE;
    for (unsigned long& word : words) word = state = state * 6364136223846793005 + 1;
  }
};
__device__ Noise noise;
