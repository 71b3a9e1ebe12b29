// Guard zones and poison for CUDA's memory.
#pragma once

#include <cupti.h>

namespace gputap::inject::cuda {

// A callback cannot change a call's arguments. So each of these makes a larger allocation once the
// program's has succeeded, and gives it that in its place.
void guard_allocation(CUdeviceptr* address, size_t size);
void guard_managed(CUdeviceptr* address, size_t size, unsigned flags);
inline void guard_allocation(CUdeviceptr_v1* /*address*/, size_t /*size*/) {}
// `pool` may be null.
void guard_on_stream(CUdeviceptr* address, size_t size, CUmemoryPool pool, CUstream stream);

// Takes the guard zone out of what the driver has said of the memory at `address`.
void hide_guard(CUdeviceptr address, size_t* size);
inline void hide_guard(CUdeviceptr_v1 /*address*/, unsigned* /*size*/) {}
void hide_guard(CUdeviceptr address, unsigned count, const CUpointer_attribute* names,
                void* const* values);

}  // namespace gputap::inject::cuda
