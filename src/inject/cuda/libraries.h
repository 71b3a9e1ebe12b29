// Calls into the driver and CUPTI, which are loaded at run time.
#pragma once

#include <cupti.h>

#include <atomic>

#include "inject/core/binding.h"
#include "inject/core/own_work.h"

namespace gputap::inject::cuda {

extern constinit void* driver_library;
extern constinit void* cupti_library;

// Sets both. Returns what is missing, or null.
const char* open_libraries();

// Above zero while this thread is in a driver call of ours, whose callbacks are not the program's.
extern constinit thread_local int own_calls __attribute__((tls_model("initial-exec")));

template <typename Function, typename Result, typename... Arguments>
Result call_loaded(std::atomic<void*>& address, void* library, const char* name, Result if_missing,
                   Arguments... arguments) {
  if (address.load(std::memory_order_relaxed) == nullptr) address.store(plain_dlsym(library, name));
  auto* const function = reinterpret_cast<Function*>(address.load(std::memory_order_relaxed));
  if (function == nullptr) return if_missing;
  ++own_calls;
  const OnLeaving on_leaving([](void*) { --own_calls; }, nullptr);
  return function(arguments...);
}

// The headers turn some names into versioned ones, hence the two steps.
#define GPUTAP_QUOTE(name) #name
#define GPUTAP_LOADED(library, if_missing, name)                                         \
  [](auto... arguments) {                                                                \
    static constinit std::atomic<void*> address;                                         \
    return call_loaded<decltype(name)>(address, library, GPUTAP_QUOTE(name), if_missing, \
                                       arguments...);                                    \
  }
// As in DRIVER(cuInit)(0). A function that an older library lacks fails like any other call.
#define DRIVER(name) GPUTAP_LOADED(driver_library, CUDA_ERROR_NOT_SUPPORTED, name)
#define CUPTI(name) GPUTAP_LOADED(cupti_library, CUPTI_ERROR_NOT_SUPPORTED, name)

}  // namespace gputap::inject::cuda
