#include "inject/cuda/stream.h"

#include "inject/cuda/hooks.h"
#include "inject/cuda/libraries.h"

namespace gputap::inject::cuda {
namespace {

// What we keep in a context, which ends with it.
struct OwnObjects {
  std::atomic<int> device{-1};
  std::atomic<CUstream> stream{nullptr};
};
constinit HandleMap<OwnObjects> own_objects;

OwnObjects* objects_of_current_context() {
  CUcontext context = nullptr;
  DRIVER(cuCtxGetCurrent)(&context);
  return context != nullptr ? own_objects.find_or_add(context) : nullptr;
}

TensorScan scan_in_current_context(const TensorView& tensor, TensorDetail detail) {
  OwnObjects* own = objects_of_current_context();
  if (own == nullptr) return {wire::Skip::unreadable};
  if (CUstream made = nullptr; own->stream.load() == nullptr) {
    if (DRIVER(cuStreamCreate)(&made, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS)
      return {wire::Skip::unreadable};
    own->stream.store(made);
  }
  return Stream(own->stream.load()).scan_tensor(tensor, detail);
}

TensorScan scan_tensor(const TensorView& tensor, TensorDetail detail) {
  if (is_any_stream_captured()) return {wire::Skip::in_graph};
  int device = -1;
  if (DRIVER(cuPointerGetAttribute)(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                    word(tensor.address)) != CUDA_SUCCESS)
    return {wire::Skip::unreadable};
  if (device == current_device()) return scan_in_current_context(tensor, detail);
  // Retaining a primary context that is not active would create it.
  unsigned flags = 0;
  int is_active = 0;
  CUcontext context = nullptr;
  DRIVER(cuDevicePrimaryCtxGetState)(device, &flags, &is_active);
  if (is_active == 0 || DRIVER(cuDevicePrimaryCtxRetain)(&context, device) != CUDA_SUCCESS)
    return {wire::Skip::unreadable};
  TensorScan scan{wire::Skip::unreadable};
  if (DRIVER(cuCtxPushCurrent)(context) == CUDA_SUCCESS) {
    scan = scan_in_current_context(tensor, detail);
    DRIVER(cuCtxPopCurrent)(&context);
  }
  DRIVER(cuDevicePrimaryCtxRelease)(device);
  return scan;
}

}  // namespace

int current_device() {
  CUdevice device = -1;
  DRIVER(cuCtxGetDevice)(&device);
  return device;
}

void note_work_on(CUstream stream, bool is_collective) {
  const int device = current_device();
  if (OwnObjects* own = objects_of_current_context()) own->device.store(device);
  scan_device_tensors_with(scan_tensor);
  stream_given_work(stream, device, is_collective);
}

void context_ending(CUcontext context) {
  OwnObjects* own = own_objects.find(context);
  if (own == nullptr) return;
  forget_streams_of(own->device.load());
  own->stream.store(nullptr);
}

// Another stream may be in capture, which forbids waiting unless this thread is marked harmless.
Stream::Stream(CUstream stream) : StreamDevice(stream, current_device()), stream_(stream) {
  DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_);
}

Stream::~Stream() { DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }

bool Stream::is_busy(const void* stream) {
  return DRIVER(cuStreamQuery)(static_cast<CUstream>(const_cast<void*>(stream))) ==
         CUDA_ERROR_NOT_READY;
}

bool Stream::copy_out(void* host, const void* device, size_t size) {
  return DRIVER(cuMemcpyAsync)(word(host), word(device), size, stream_) == CUDA_SUCCESS &&
         DRIVER(cuStreamSynchronize)(stream_) == CUDA_SUCCESS;
}

}  // namespace gputap::inject::cuda
