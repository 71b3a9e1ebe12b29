// Kernels for cuda_shapes.cpp. Their names have a type for each of DEPTH levels, as a template
// library's do.
struct Copy00000 {};

template <int level, typename Inner>
struct TileIteratorWithPredicates {};

template <int depth>
struct Nested {
  using Type = TileIteratorWithPredicates<depth, typename Nested<depth - 1>::Type>;
};
template <>
struct Nested<0> {
  using Type = Copy00000;
};

// The stand-in driver knows this name, and takes the first argument for the kernel's time.
template <typename Type, int number>
__global__ void spin(unsigned long ns, float* data, float factor) {
  data[threadIdx.x] *= factor + ns;
}

template <int count>
void instantiate() {
  spin<typename Nested<DEPTH>::Type, count><<<1, 1>>>(0, nullptr, 0);
  if constexpr (count > 1) instantiate<count - 1>();
}
template void instantiate<100>();
