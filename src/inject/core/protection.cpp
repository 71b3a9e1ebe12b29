// Watches mprotect, which is how memory that stays mapped stops being readable.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/core/binding.h"
#include "inject/core/blob.h"
#include "inject/core/process.h"

namespace gputap::inject {
namespace {

int call_kernel(void* address, size_t size, int access) noexcept {
  return static_cast<int>(syscall(SYS_mprotect, address, size, access));
}

// Never looked up on demand: allocators call mprotect, and dlsym may allocate.
constinit std::atomic<decltype(::mprotect)*> next_mprotect{call_kernel};

__attribute__((constructor)) void look_up_mprotect() {
  next_mprotect = next_definition<decltype(::mprotect)>("mprotect");
}

}  // namespace

GPUTAP_EXPORT int mprotect(void* address, size_t size, int access) noexcept {
  const int result = next_mprotect.load()(address, size, access);
  if ((access & PROT_READ) == 0) forget_readable(address, size);
  return result;
}

}  // namespace gputap::inject
