#include "inject/cuda/guards.h"

#include "inject/cuda/hooks.h"
#include "inject/cuda/libraries.h"
#include "inject/cuda/stream.h"

namespace gputap::inject::cuda {
namespace {

bool poison_block(const Allocation& block, uint32_t tag) {
  CUstream stream = is_any_stream_captured() ? nullptr : own_stream();
  return stream != nullptr && Stream(stream).poison_block(block, tag);
}

template <typename Allocate, typename Free>
void enlarge(CUdeviceptr* address, size_t size, const CUstream* stream, Allocate allocate,
             Free release) {
  const size_t guarded = guarded_size(size);
  CUdeviceptr larger = 0;
  // Freeing would spoil a capture.
  if (guarded == size || is_any_stream_captured() || allocate(&larger, guarded) != CUDA_SUCCESS)
    return;
  release(*address);
  *address = larger;
  Stream copier(stream != nullptr ? *stream : own_stream());
  prepare_allocation(copier, reinterpret_cast<void*>(larger), size, poison_block);
}

}  // namespace

void guard_allocation(CUdeviceptr* address, size_t size) {
  enlarge(address, size, nullptr, DRIVER(cuMemAlloc), DRIVER(cuMemFree));
}

void guard_managed(CUdeviceptr* address, size_t size, unsigned flags) {
  const auto allocate = [flags](CUdeviceptr* larger, size_t guarded) {
    return DRIVER(cuMemAllocManaged)(larger, guarded, flags);
  };
  enlarge(address, size, nullptr, allocate, DRIVER(cuMemFree));
}

void guard_on_stream(CUdeviceptr* address, size_t size, CUmemoryPool pool, CUstream stream) {
  const auto allocate = [=](CUdeviceptr* larger, size_t guarded) {
    return pool != nullptr ? DRIVER(cuMemAllocFromPoolAsync)(larger, guarded, pool, stream)
                           : DRIVER(cuMemAllocAsync)(larger, guarded, stream);
  };
  enlarge(address, size, &stream, allocate,
          [stream](CUdeviceptr first) { DRIVER(cuMemFreeAsync)(first, stream); });
}

void hide_guard(CUdeviceptr address, size_t* size) {
  if (size != nullptr) *size = unguarded_size(address, *size);
}

void hide_guard(CUdeviceptr address, unsigned count, const CUpointer_attribute* names,
                void* const* values) {
  for (unsigned i = 0; i < count; ++i) {
    if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      hide_guard(address, static_cast<size_t*>(values[i]));
  }
}

}  // namespace gputap::inject::cuda
