// A stand-in for libcuda.so.1 whose devices take turns. Work is done at once, on the CPU, and takes
// its time on a simulated timeline. Callbacks come in the order that they do on an H100 with
// CUDA 13.0.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "callbacks.h"

// Followed by the function's body.
#define DRIVER_API(name, parameters, ...)                                             \
  static CUresult name##_body parameters;                                             \
  extern "C" CUresult name parameters {                                               \
    return with_callbacks(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, \
                          name##_params{__VA_ARGS__}, [&] {                           \
                            const std::lock_guard lock(driver_lock);                  \
                            return name##_body(__VA_ARGS__);                          \
                          });                                                         \
  }                                                                                   \
  static CUresult name##_body parameters

struct CUfunc_st {
  bool is_kernel = false;  // A CUkernel, which launches take in place of a function.
  CUmodule module = nullptr;
  std::string symbol;
  std::vector<std::pair<size_t, size_t>> slots;  // Each parameter's offset and size.
};

struct CUmod_st {
  std::string cubin;
  uint32_t id = 0;  // Zero until it is loaded.
  std::map<std::string, CUfunc_st> functions;
  std::map<std::string, CUfunc_st> kernels;
  std::map<std::string, std::vector<char>> variables;
};

namespace stand_in {

extern std::recursive_mutex driver_lock;
extern thread_local int current_device;

template <typename Value, typename Given>
CUresult give(Value* place, const Given& value) {
  *place = value;
  return CUDA_SUCCESS;
}

void tell_resource(CUpti_CallbackId id, void* descriptor);

// The function that a handle stands for, with its module loaded.
CUfunction loaded(CUfunction function);

// A tensor map is opaque. Here this word holds its address, with the bits flipped.
inline constexpr size_t address_in_map = 5;

struct Launch {
  CUfunction function;
  unsigned blocks;
  unsigned threads;  // In a block.
  std::vector<char> arguments;
};
// Runs the kernel's twin if it has one. Returns its time on the device, or zero for a fault.
uint64_t run_twin(const Launch& launch);
// By device: it stays busy while this points to zero.
extern std::map<int, const volatile int*> awaited_flags;

// In bytes. With STAND_IN_TRAFFIC set, all but the last are printed at exit.
extern struct Traffic {
  size_t to_host = 0;
  size_t scanned = 0;  // By gputap's kernel.
  size_t peak = 0;
  size_t allocated = 0;
  ~Traffic();
} traffic;

// Of all PTX, only gputap's scanning kernel is known.
bool read_ptx(CUmod_st& module, const void* image);
void run_scan(const Launch& launch);

// Runs it, or adds it to the graph that the stream is being captured into.
CUresult submit(CUstream stream, const Work& work, const std::function<void()>& effect);
void capture_allocation(CUstream stream);
CUresult wait_for_device();
void clear_fault();

}  // namespace stand_in
