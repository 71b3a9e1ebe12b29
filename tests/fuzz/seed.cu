// Small device code, for nvcc and for clang with no HIP headers.
enum Mode { add, multiply };
struct Pair {
  float factor;
  Mode mode;
};

__attribute__((global)) void scale(int count, float* x, Pair pair) { x[count] *= pair.factor; }

template <typename Value, int Step>
__attribute__((global)) void fill(Value* out, Value (*rows)[2]) {
  out[Step] = rows[0][1];
}
template __attribute__((global)) void fill<double, 3>(double*, double (*)[2]);
