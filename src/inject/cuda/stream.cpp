#include "inject/cuda/stream.h"

#include "inject/cuda/hooks.h"
#include "inject/cuda/libraries.h"

namespace gputap::inject::cuda {
namespace {

// What we keep in a context, which ends with it.
struct OwnObjects {
  std::atomic<int> device{-1};
  std::atomic<CUstream> stream{nullptr};
  std::atomic<ScanKernelState> state{};
  CUfunction kernel = nullptr;
};
constinit HandleMap<OwnObjects> own_objects;
// By device. Memory from a pool is freed in a stream's order, while cuMemFree waits for the device.
constinit HandleMap<std::atomic<CUmemoryPool>> own_pools;

std::atomic<CUmemoryPool>* pool_of(int device) {
  return own_pools.find_or_add(reinterpret_cast<const void*>(intptr_t{device}));
}

OwnObjects* objects_of_current_context() {
  CUcontext context = nullptr;
  DRIVER(cuCtxGetCurrent)(&context);
  return context != nullptr ? own_objects.find_or_add(context) : nullptr;
}

TensorScan scan_in_current_context(const TensorView& tensor, TensorDetail detail) {
  CUstream stream = own_stream();
  if (stream == nullptr) return {wire::Skip::unreadable};
  return Stream(stream).scan_tensor(tensor, detail);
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

CUstream own_stream() {
  OwnObjects* own = objects_of_current_context();
  if (own == nullptr) return nullptr;
  if (CUstream made = nullptr;
      own->stream.load() == nullptr &&
      DRIVER(cuStreamCreate)(&made, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS)
    own->stream.store(made);
  return own->stream.load();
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
  own->state.store(ScanKernelState::untried);
}

// Another stream may be in capture, which forbids waiting unless this thread is marked harmless.
Stream::Stream(CUstream stream) : StreamDevice(stream, current_device()), stream_(stream) {
  DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_);
}

Stream::~Stream() { DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }

Word Stream::query(const void* stream) {
  return DRIVER(cuStreamQuery)(static_cast<CUstream>(const_cast<void*>(stream)));
}

bool Stream::copy(void* to, const void* from, size_t size) {
  return DRIVER(cuMemcpyAsync)(word(to), word(from), size, stream_) == CUDA_SUCCESS &&
         DRIVER(cuStreamSynchronize)(stream_) == CUDA_SUCCESS;
}

std::atomic<ScanKernelState>* Stream::kernel_state() {
  OwnObjects* own = objects_of_current_context();
  if (own == nullptr) return nullptr;
  return own->state.load() == ScanKernelState::proved || !is_any_stream_captured() ? &own->state
                                                                                   : nullptr;
}

bool Stream::load() {
  std::atomic<CUmemoryPool>* known = pool_of(device());
  if (known == nullptr) return false;
  if (CUmemoryPool pool = nullptr; known->load() == nullptr) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = device();
    if (DRIVER(cuMemPoolCreate)(&pool, &properties) != CUDA_SUCCESS) return false;
    cuuint64_t kept = kept_pool_bytes;
    DRIVER(cuMemPoolSetAttribute)(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
    known->store(pool);
  }
  CUmodule module = nullptr;
  loading_starts();
  if (DRIVER(cuModuleLoadData)(&module, scan_code_for("ptx")) != CUDA_SUCCESS) return false;
  module_loaded(module, nullptr);  // So that its code is not taken for another module's.
  return DRIVER(cuModuleGetFunction)(&objects_of_current_context()->kernel, module,
                                     scan_kernel_name) == CUDA_SUCCESS;
}

// Only this device's own memory. Managed memory would migrate, and the rest may not be mapped here.
bool Stream::reaches(const Source& source) {
  CUcontext current = nullptr;
  DRIVER(cuCtxGetCurrent)(&current);
  const Word end = word(source.handle) + source.region.size;
  for (Word address = word(source.handle);;) {
    CUcontext context = nullptr;  // It stays null for pools and virtual memory.
    unsigned type = 0;
    unsigned is_managed = 0;
    unsigned access = 0;
    int ordinal = -1;
    CUdeviceptr start = 0;
    size_t size = 0;
    std::array names{CU_POINTER_ATTRIBUTE_CONTEXT,        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                     CU_POINTER_ATTRIBUTE_IS_MANAGED,     CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,
                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                     CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, 7> values{&context, &type, &is_managed, &access, &ordinal, &start, &size};
    if (DRIVER(cuPointerGetAttributes)(unsigned{names.size()}, names.data(), values.data(),
                                       address) != CUDA_SUCCESS ||
        type != CU_MEMORYTYPE_DEVICE || is_managed != 0 || ordinal != device() ||
        (access & CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ) == 0 ||
        (context != nullptr && context != current) || address - start >= size) {
      return false;
    }
    if (address == end - 1) return true;
    address = std::min<Word>(start + size, end - 1);
  }
}

Scratch Stream::allocate(size_t size) {
  CUdeviceptr address = 0;
  if (DRIVER(cuMemAllocFromPoolAsync)(&address, size, pool_of(device())->load(), stream_) !=
      CUDA_SUCCESS)
    return {};
  return {reinterpret_cast<void*>(address), wire::Region::Kind::address, size, stream_,
          [](const Scratch& scratch) {
            const Stream stream(static_cast<CUstream>(scratch.queue));
            DRIVER(cuMemFreeAsync)(word(scratch.handle), stream.stream_);
          }};
}

bool Stream::launch(const Source& data, const ScanJob& job, Word pieces, const Scratch& copy,
                    const Scratch& results) {
  std::array<const void*, 4> arguments{&data.handle, &copy.handle, &results.handle, &job};
  const OwnObjects* own = objects_of_current_context();
  return own != nullptr &&
         DRIVER(cuLaunchKernel)(own->kernel, pieces, 1, 1, scan_group_size, 1, 1, 0, stream_,
                                const_cast<void**>(arguments.data()), nullptr) == CUDA_SUCCESS;
}

}  // namespace gputap::inject::cuda
