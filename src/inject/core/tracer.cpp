// Serves the tracers that `run --api` generates. They are preloaded in front of this library.
#include "wire/tracer.h"

#include <dlfcn.h>

#include <new>
#include <span>

#include "inject/core/binding.h"
#include "inject/core/call_site.h"
#include "inject/core/modules.h"
#include "inject/core/writer.h"

namespace gputap::inject {
namespace {

constexpr unsigned site_depth = 8;

static_assert(sizeof(GputapBlob) == sizeof(BlobSource) && sizeof(GputapWrapper) == sizeof(Wrapper));

struct ApiState {
  Binding binding;
  Word added;
  std::atomic<bool> knows_constants;
};
static_assert(sizeof(ApiState) <= sizeof(GputapApi::state));

ApiState& state_of(GputapApi* api) { return *reinterpret_cast<ApiState*>(api->state); }

size_t wrapper_of(const GputapApi* api, size_t index) {
  return index < api->wrapper_count ? index : api->versions[index].wrapper;
}

// An executable has its own copy of each variable that it refers to, so its scope comes first.
void find_constants(GputapApi* api, void* library) {
  for (GputapConstant& constant : std::span(api->constants, api->constant_count)) {
    void* address = plain_dlsym(RTLD_DEFAULT, constant.symbol);
    constant.address = word(address != nullptr ? address : plain_dlsym(library, constant.symbol));
  }
}

// The address that a call instruction names, given the four bytes that it ends with.
const unsigned char* relative_target(const unsigned char* end) {
  int32_t distance = 0;
  std::memcpy(&distance, end - sizeof distance, sizeof distance);
  return end + distance;
}

}  // namespace

GPUTAP_EXPORT void gputap_add_api(GputapApi* api) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  const Lock lock(mutex);
  if (state_of(api).added != 0) return;
  new (api->state) ApiState{{reinterpret_cast<const Wrapper*>(api->wrappers),
                             reinterpret_cast<std::atomic<void*>*>(api->bound), api->wrapper_count},
                            1,
                            false};
  state_of(api).binding.enlist();
}

GPUTAP_EXPORT void* gputap_resolve(GputapApi* api, size_t index) {
  const KeepErrno keep_errno;
  // Another library's constructor may call before the tracer's has run.
  if (state_of(api).added == 0) gputap_add_api(api);
  ApiState& state = state_of(api);
  const size_t wrapper = wrapper_of(api, index);
  void* function = state.binding.real(wrapper);
  const char* version = api->versions != nullptr ? api->versions[index].name : nullptr;
  const bool wants_constants = api->constant_count != 0 && !state.knows_constants.load();
  if (version != nullptr || wants_constants) {
    void* library = dlopen(object_at(word(function)).info.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    void* exact =
        version != nullptr ? dlvsym(library, api->wrappers[wrapper].name, version) : nullptr;
    if (exact != nullptr) function = exact;
    if (wants_constants) find_constants(api, library);
    state.knows_constants.store(true);
    dlerror();
  }
  __atomic_store_n(&api->targets[index], function, __ATOMIC_RELEASE);
  return function;
}

// A callback that ends in a tail call also returns into the library, but it was called through a
// pointer, where the library calls its own exports through the PLT or the GOT.
GPUTAP_EXPORT int gputap_is_own_call(GputapApi* api, size_t index, const void* return_address) {
  const auto* end = static_cast<const unsigned char*>(return_address);
  if (word(end) - word(api->plain_start) < word(api->plain_end) - word(api->plain_start)) return 1;
  const Binding& binding = state_of(api).binding;
  if (!binding.is_inside_library(end) || !binding.is_inside_library(relative_target(end))) return 0;
  if (end[-5] == 0xe8) return 1;
  return end[-6] == 0xff && end[-5] == 0x15 &&
         peek(reinterpret_cast<void* const*>(relative_target(end))) ==
             api->wrappers[wrapper_of(api, index)].address;
}

GPUTAP_EXPORT uint64_t gputap_site(const void* frame) {
  return call_site_at(static_cast<const Word*>(frame) - 1, site_depth);
}

GPUTAP_EXPORT void gputap_failure_site(const void* frame) {
  record(wire::failure_site, {gputap_site(frame)});
}

}  // namespace gputap::inject
