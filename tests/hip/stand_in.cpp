// Stands in for libamdhip64 where there is no GPU. It runs no code: a kernel keeps its stream busy
// for a microsecond a block, and a transfer for a nanosecond a byte. It is as strict as ROCm about
// captures, the devices of events, and the last error, which is sticky if STICKY_ERRORS is set.
// With ALL_SCALE set, it takes every kernel for `scale` and does its work on the host.
#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "../scan/kernel_on_host.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): HIP's names.
using Clock = std::chrono::steady_clock;

struct hipGraphNode {
  hipKernelNodeParams parameters;
  std::array<uint64_t, 3> values;
  std::array<void*, 3> pointers;
  ihipGraph* graph;
  const hipGraphNode* original;
};
struct ihipGraph {
  std::vector<hipGraphNode*> nodes;
};
struct ihipStream_t {
  int device = 0;
  Clock::time_point busy_until;
  ihipGraph* capture = nullptr;
};
struct ihipEvent_t {
  int device;
  Clock::time_point time;
};

namespace {

thread_local hipError_t last_error = hipSuccess;
thread_local int current_device = 0;
thread_local ihipStream_t own_stream;
std::array<ihipStream_t, 2> null_streams{{{0}, {1}}};
std::mutex mutex;
Clock::time_point all_done;
int captures = 0;
bool capture_is_broken = false;
auto& owners = *new std::map<const void*, int, std::greater<>>;  // Each allocation's device.
char scan_kernel;  // Its address is the handle of gputap's own.

hipError_t answer(hipError_t status = hipSuccess) {
  static const bool sticky = std::getenv("STICKY_ERRORS") != nullptr;
  if (!sticky || status != hipSuccess) last_error = status;
  return status;
}

template <typename Value>
hipError_t give(Value* out, std::type_identity_t<Value> value) {
  *out = value;
  return answer();
}

ihipStream_t& state(hipStream_t stream) {
  if (stream == hipStreamPerThread) return own_stream;
  return stream != nullptr ? *stream : null_streams.at(current_device);
}

Clock::time_point occupy(hipStream_t stream, uint64_t ns) {
  const std::scoped_lock lock(mutex);
  Clock::time_point& until = state(stream).busy_until;
  until = std::max(until, Clock::now()) + std::chrono::nanoseconds(ns);
  all_done = std::max(all_done, until);
  return until;
}

hipError_t transfer(hipStream_t stream, size_t bytes, bool blocks) {
  if (state(stream).capture != nullptr) return answer();
  const Clock::time_point end = occupy(stream, bytes);
  if (blocks) std::this_thread::sleep_until(end);
  return answer();
}

void load(const void* function) {
  static auto& loaded = *new std::set<const void*>;
  const std::scoped_lock lock(mutex);
  if (loaded.insert(function).second) std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

// Only `scale` is ever captured, so its arguments' sizes are known.
void set_kernel(hipGraphNode& node, const hipKernelNodeParams& given) {
  for (size_t i = 0; i < 3; ++i)
    node.pointers[i] = std::memcpy(&node.values[i], given.kernelParams[i], i == 1 ? 8 : 4);
  node.parameters = given;
  node.parameters.kernelParams = node.pointers.data();
}

// Each node depends on the one before it.
void add_node(ihipGraph* graph, const hipKernelNodeParams& kernel, const hipGraphNode* original) {
  set_kernel(*graph->nodes.emplace_back(new hipGraphNode{.graph = graph, .original = original}),
             kernel);
}

std::vector<hipGraphNode*>& nodes_of(hipGraphExec_t executable) {
  return reinterpret_cast<ihipGraph*>(executable)->nodes;
}

hipGraphNode* copy_of(const hipGraphNode* node, const std::vector<hipGraphNode*>& copies) {
  return *std::ranges::find(copies, node, &hipGraphNode::original);
}

hipError_t launch(unsigned blocks, unsigned threads, hipStream_t stream) {
  if (threads > 1024) return answer(hipErrorInvalidConfiguration);
  occupy(stream, blocks * uint64_t{1000});
  return answer();
}

void run_scale(unsigned threads, void** arguments) {
  static const bool runs = std::getenv("ALL_SCALE") != nullptr;
  if (!runs) return;
  float* data = *static_cast<float**>(arguments[1]);
  const int count = std::min(*static_cast<int*>(arguments[2]), static_cast<int>(threads));
  for (int i = 0; i < count; ++i) data[i] *= *static_cast<float*>(arguments[0]);
}

hipError_t ready(Clock::time_point time) {
  if (captures != 0) capture_is_broken = true;
  return answer(Clock::now() >= time ? hipSuccess : hipErrorNotReady);
}

thread_local hipLaunchParams configuration;

}  // namespace

hipError_t hipExtModuleLaunchKernel(hipFunction_t, uint32_t x, uint32_t, uint32_t, uint32_t block,
                                    uint32_t, uint32_t, size_t, hipStream_t stream, void**, void**,
                                    hipEvent_t, hipEvent_t, uint32_t) {
  return launch((x + block - 1) / block, block, stream);
}

extern "C" {
void* __hipRegisterFatBinary(const void*) { return new char; }
void __hipRegisterVar() {}
void __hipRegisterFunction() {}
void __hipUnregisterFatBinary() {}
hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, hipStream_t stream) {
  return give(&configuration, {nullptr, grid, block, nullptr, shared, stream});
}
hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, hipStream_t* stream) {
  *grid = configuration.gridDim;
  *block = configuration.blockDim;
  *shared = configuration.sharedMem;
  return give(stream, configuration.stream);
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipPeekAtLastError() { return last_error; }
hipError_t hipInit(unsigned) { return answer(); }
hipError_t hipGetDeviceCount(int* count) { return give(count, 2); }
hipError_t hipGetDevice(int* device) { return give(device, current_device); }
hipError_t hipSetDevice(int device) { return give(&current_device, device); }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t /*device*/) {
  std::snprintf(name, size, "stand-in");
  return answer();
}
hipError_t hipDeviceGetPCIBusId(char* id, int size, int device) {
  std::snprintf(id, size, "0000:%02X:00.0", 0x1a + device);
  return answer();
}
hipError_t hipDeviceSynchronize() {
  std::this_thread::sleep_until(occupy(nullptr, 0) + std::max(all_done - Clock::now(), {}));
  return answer();
}
hipError_t hipDeviceReset() { return answer(); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  const char* chip = std::getenv("STAND_IN_CHIP");
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:sramecc+:xnack-",
                chip != nullptr ? chip : "gfx90a");
  return answer();
}

hipError_t hipMalloc(void** pointer, size_t size) {
  const std::scoped_lock lock(mutex);
  *pointer = std::malloc(size);
  owners[static_cast<char*>(*pointer) + size] = -1;
  owners.erase(owners.upper_bound(static_cast<char*>(*pointer) + size),
               owners.lower_bound(*pointer));
  owners[*pointer] = current_device;
  return answer();
}
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute name, void* pointer) {
  const std::scoped_lock lock(mutex);
  const auto owner = owners.lower_bound(pointer);
  if (name != HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL || owner == owners.end() || owner->second < 0)
    return answer(hipErrorInvalidValue);
  return give(static_cast<int*>(value), owner->second);
}
hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps*) {
  return give(pool, nullptr);
}
hipError_t hipMemPoolSetAttribute(hipMemPool_t, hipMemPoolAttr, void*) { return answer(); }
hipError_t hipMallocFromPoolAsync(void** pointer, size_t size, hipMemPool_t, hipStream_t) {
  if (captures != 0) capture_is_broken = true;
  return hipMalloc(pointer, size);
}
hipError_t hipHostMalloc(void** pointer, size_t size, unsigned) {
  return give(pointer, std::malloc(size));
}
hipError_t hipFreeAsync(void* pointer, hipStream_t) { return hipFree(pointer); }
hipError_t hipFree(void* pointer) { return std::free(pointer), answer(); }
hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind) {
  return std::memmove(to, from, size), transfer(nullptr, size, true);
}
hipError_t hipMemcpyHtoD(void* to, void* from, size_t size) {
  return hipMemcpy(to, from, size, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoH(void* to, void* from, size_t size) {
  return hipMemcpy(to, from, size, hipMemcpyDefault);
}
hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind,
                          hipStream_t stream) {
  std::memmove(to, from, size);
  return transfer(stream, size, false);
}
hipError_t hipMemcpyDtoD(void*, void*, size_t size) { return transfer(nullptr, size, false); }
hipError_t hipMemsetD32Async(void*, int, size_t count, hipStream_t stream) {
  return transfer(stream, count * 4, false);
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  return give(stream, new ihipStream_t{current_device});
}
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) {
  return hipStreamCreate(stream);
}
hipError_t hipStreamDestroy(hipStream_t stream) { return delete stream, answer(); }
hipError_t hipStreamQuery(hipStream_t stream) { return ready(state(stream).busy_until); }
hipError_t hipStreamSynchronize(hipStream_t stream) { return transfer(stream, 0, true); }
hipError_t hipEventCreate(hipEvent_t* event) {
  return give(event, new ihipEvent_t{current_device});
}
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) { return hipEventCreate(event); }
hipError_t hipEventDestroy(hipEvent_t event) { return delete event, answer(); }
hipError_t hipEventSynchronize(hipEvent_t event) {
  return std::this_thread::sleep_until(event->time), answer();
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  if (event->device != state(stream).device) return answer(hipErrorInvalidHandle);
  if (state(stream).capture != nullptr) capture_is_broken = true;
  return give(&event->time, occupy(stream, 0));
}
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) {
  const std::scoped_lock lock(mutex);
  state(stream).busy_until = std::max(state(stream).busy_until, event->time);
  return answer();
}
hipError_t hipEventQuery(hipEvent_t event) { return ready(event->time); }
hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop) {
  if (start->device != stop->device) return answer(hipErrorInvalidHandle);
  *ms = std::chrono::duration<float, std::milli>(stop->time - start->time).count();
  return ready(std::max(start->time, stop->time));
}

hipError_t hipFuncGetAttributes(hipFuncAttributes*, const void* function) {
  return load(function), answer();
}
hipError_t hipLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t,
                           hipStream_t stream) {
  load(function);
  if (state(stream).capture == nullptr)
    return run_scale(block.x, arguments), launch(grid.x, block.x, stream);
  add_node(state(stream).capture, {block, nullptr, const_cast<void*>(function), grid, arguments, 0},
           nullptr);
  return answer();
}
hipError_t hipLaunchKernel_spt(const void*, dim3 grid, dim3 block, void**, size_t, hipStream_t) {
  return launch(grid.x, block.x, hipStreamPerThread);
}
hipError_t hipLaunchCooperativeKernel(const void*, dim3 grid, dim3 block, void**, unsigned,
                                      hipStream_t stream) {
  return launch(grid.x, block.x, stream);
}
hipError_t hipExtLaunchKernel(const void*, dim3 grid, dim3 block, void**, size_t,
                              hipStream_t stream, hipEvent_t, hipEvent_t, int) {
  return launch(grid.x, block.x, stream);
}
hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams* list, int count, unsigned) {
  for (int i = 0; i < count; ++i) (void)launch(list[i].gridDim.x, 1, list[i].stream);
  return answer();
}
hipError_t hipGetProcAddress(const char*, void** function, int, uint64_t, void*) {
  return give(function, reinterpret_cast<void*>(hipLaunchKernel_spt));
}

// Every module and function gets the same handle, as happens when they are unloaded in turn.
hipError_t hipModuleLoad(hipModule_t* module, const char*) {
  return give(module, reinterpret_cast<hipModule_t>(&captures));
}
hipError_t hipModuleLoadData(hipModule_t* module, const void*) { return hipModuleLoad(module, ""); }
hipError_t hipModuleUnload(hipModule_t) { return answer(); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t, const char* name) {
  if (std::strcmp(name, "gputap_scan") == 0)
    return give(function, reinterpret_cast<hipFunction_t>(&scan_kernel));
  return give(function, reinterpret_cast<hipFunction_t>(&all_done));
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned, unsigned,
                                 unsigned block, unsigned, unsigned, unsigned, hipStream_t stream,
                                 void** arguments, void** extra) {
  if (function == reinterpret_cast<hipFunction_t>(&scan_kernel)) {
    kernel_on_host::run(extra[1], x);
  } else {
    run_scale(block, arguments);
  }
  return launch(x, block, stream);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
  ++captures;
  return give(&stream->capture, new ihipGraph);
}
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  const bool active = state(stream).capture != nullptr;
  return give(status, active ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone);
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  --captures;
  *graph = std::exchange(stream->capture, nullptr);
  return answer(capture_is_broken ? hipErrorStreamCaptureInvalidated : hipSuccess);
}
hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  if (nodes != nullptr) std::copy_n(graph->nodes.begin(), *count, nodes);
  return give(count, graph->nodes.size());
}
hipError_t hipGraphNodeGetType(hipGraphNode_t, hipGraphNodeType* type) {
  return give(type, hipGraphNodeTypeKernel);
}
hipError_t hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams* parameters) {
  return give(parameters, node->parameters);
}
hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus* status,
                                      unsigned long long*, hipGraph_t*, const hipGraphNode_t** last,
                                      size_t* count) {
  *last = &state(stream).capture->nodes.back();
  *count = 1;
  return hipStreamIsCapturing(stream, status);
}
hipError_t hipRuntimeGetVersion(int* version) {
  return give(version, HIP_VERSION + (std::getenv("NEWER_RUNTIME") != nullptr ? 10000000 : 0));
}
hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count) {
  const auto own = std::ranges::find(node->graph->nodes, node);
  if (nodes != nullptr) *nodes = own[-1];
  return give(count, own != node->graph->nodes.begin() ? 1 : 0);
}
hipError_t hipGraphClone(hipGraph_t* clone, hipGraph_t graph) {
  *clone = new ihipGraph;
  for (const hipGraphNode* node : graph->nodes) add_node(*clone, node->parameters, node);
  return answer();
}
hipError_t hipGraphNodeFindInClone(hipGraphNode_t* found, hipGraphNode_t node, hipGraph_t clone) {
  return give(found, copy_of(node, clone->nodes));
}
hipError_t hipGraphDestroyNode(hipGraphNode_t node) {
  return std::erase(node->graph->nodes, node), answer();
}
hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t*, char*,
                               size_t) {
  return hipGraphClone(reinterpret_cast<hipGraph_t*>(executable), graph);
}
hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams* kernel) {
  return set_kernel(*copy_of(node, nodes_of(executable)), *kernel), answer();
}
hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t*,
                              hipGraphExecUpdateResult*) {
  for (size_t i = 0; i < graph->nodes.size(); ++i)
    set_kernel(*nodes_of(executable)[i], graph->nodes[i]->parameters);
  return answer();
}
hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  for (const hipGraphNode* node : nodes_of(executable)) {
    run_scale(node->parameters.blockDim.x, node->parameters.kernelParams);
    (void)launch(node->parameters.gridDim.x, 1, stream);
  }
  return answer();
}
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
