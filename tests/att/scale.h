static inline __attribute__((always_inline)) float scale(__global const float* in, int i) {
  return in[i] * 3.0f;
}
