// The hand-written parts of the HIP wrappers. overlay.toml says where each is called.
#pragma once

#include "inject/hip/graphs.h"
#include "inject/hip/guards.h"
#include "inject/hip/kernels.h"
#include "inject/hip/queue.h"
#include "inject/hip/submission.h"

namespace gputap::inject::hip {

inline constexpr unsigned site_depth = 12;

// In the functions that end in _spt, a null stream is the thread's own.
inline hipStream_t per_thread(hipStream_t stream) {
  return stream != nullptr ? stream : hipStreamPerThread;
}

// The device on which an allocation lies, as its spans name it.
Word device_of(Word memory);
Word device_numbered(int ordinal);

// A copy or a fill.
class Transfer {
 public:
  Transfer() = default;
  explicit Transfer(hipMemcpyKind kind)
      : work_(kind == hipMemcpyHostToDevice     ? wire::Work::to_device
              : kind == hipMemcpyDeviceToHost   ? wire::Work::to_host
              : kind == hipMemcpyDeviceToDevice ? wire::Work::on_device
                                                : wire::Work::none) {}

  Word id() const { return id_; }

  // Returns its command, which is zero if it only goes into a graph.
  Word on(hipStream_t stream) {
    stream_ = stream;
    return id_ = is_capturing(stream) ? 0 : new_command();
  }

  template <typename Real, typename... Arguments>
  hipError_t run(Real real, Arguments... arguments) {
    if (id_ == 0) return real(arguments...);
    Timer timer;
    timer.start(stream_, {id_, 0, work_});
    const hipError_t result = real(arguments...);
    timer.stop(result == hipSuccess);
    return result;
  }

 private:
  wire::Work work_ = wire::Work::none;
  hipStream_t stream_ = nullptr;
  Word id_ = 0;
};

inline size_t volume(const hipExtent& extent) {
  return extent.width * extent.height * extent.depth;
}

// Zero with an array, whose extent counts elements of a size that only HIP knows.
inline size_t copied_bytes(const hipMemcpy3DParms& copy) {
  return copy.srcArray == nullptr && copy.dstArray == nullptr ? volume(copy.extent) : 0;
}
inline size_t copied_bytes(const hip_Memcpy2D& copy) { return copy.WidthInBytes * copy.Height; }
inline size_t copied_bytes(const HIP_MEMCPY3D& copy) {
  return size_t{copy.WidthInBytes} * copy.Height * copy.Depth;
}

}  // namespace gputap::inject::hip
