#include "inject/hip/queue.h"

#include "generated/hip/real.h"
#include "inject/hip/timing.h"

namespace gputap::inject::hip {
namespace {

// What we keep on a device, until it is reset.
struct OwnObjects {
  std::atomic<hipStream_t> stream{nullptr};
};
constinit HandleMap<OwnObjects> own_objects;

OwnObjects* objects_of(int device) {
  return own_objects.find_or_add(reinterpret_cast<const void*>(intptr_t{device}));
}

// Negative for memory that HIP does not know.
int ordinal_of(const void* address) {
  auto* const get_attribute = real::hipPointerGetAttribute(if_any);
  int device = -1;
  return get_attribute != nullptr && get_attribute(&device, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                                   const_cast<void*>(address)) == hipSuccess
             ? device
             : -1;
}

TensorScan scan_on_current(int device, const TensorView& tensor, TensorDetail detail) {
  OwnObjects* own = objects_of(device);
  if (own == nullptr) return {wire::Skip::out_of_memory};
  if (hipStream_t made = nullptr; own->stream.load() == nullptr) {
    if (real::hipStreamCreateWithFlags()(&made, hipStreamNonBlocking) != hipSuccess)
      return {wire::Skip::unreadable};
    own->stream.store(made);
  }
  return Queue(own->stream.load(), device).scan_tensor(tensor, detail);
}

TensorScan scan_tensor(const TensorView& tensor, TensorDetail detail) {
  if (is_any_stream_captured()) return {wire::Skip::in_graph};
  const OwnCalls calls;
  const int device = calls.device() >= 0 ? ordinal_of(tensor.address) : -1;
  if (device < 0) return {wire::Skip::unreadable};
  if (device == calls.device()) return scan_on_current(device, tensor, detail);
  if (real::hipSetDevice()(device) != hipSuccess) return {wire::Skip::unreadable};
  const TensorScan scan = scan_on_current(device, tensor, detail);
  (void)real::hipSetDevice()(calls.device());
  return scan;
}

}  // namespace

void note_work_on(hipStream_t stream, int device, bool is_collective) {
  scan_device_tensors_with(scan_tensor);
  stream_given_work(stream, device, is_collective);
}

void device_resetting(int device) {
  forget_streams_of(device);
  if (OwnObjects* own = objects_of(device)) own->stream.store(nullptr);
}

bool Queue::is_busy(const void* stream) {
  return real::hipStreamQuery()(static_cast<hipStream_t>(const_cast<void*>(stream))) ==
         hipErrorNotReady;
}

bool Queue::copy_out(void* host, const void* device, size_t size) {
  return real::hipMemcpyAsync()(host, device, size, hipMemcpyDefault, stream_) == hipSuccess &&
         real::hipStreamSynchronize()(stream_) == hipSuccess;
}

}  // namespace gputap::inject::hip
