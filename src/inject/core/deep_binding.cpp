// A library opened RTLD_DEEPBIND finds its own dependencies before any preload. The flag stays, and
// the library's slots for wrapped functions are rewritten before the program looks anything up.
#include "inject/core/deep_binding.h"

#include <dlfcn.h>

#include <utility>

#include "inject/core/binding.h"
#include "inject/core/imports.h"
#include "inject/core/modules.h"
#include "inject/core/weak_references.h"
#include "inject/core/writer.h"

namespace gputap::inject {

// dlopen searches its caller's RUNPATH, so ours only looks at the flags and then jumps.
asm(R"(
  .pushsection .text
  .globl dlopen
  .type dlopen, @function
dlopen:
  .cfi_startproc
  push %rdi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  mov %esi, %edi
  call gputap_note_dlopen
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size dlopen, . - dlopen
  .popsection
)");

namespace {

// The position, among loaded objects, of the first that may be bound deeply; zero for none.
constinit thread_local size_t first_unchecked __attribute__((tls_model("initial-exec"))) = 0;

void rebind(const Imports& imports, void* handle, bool in_time) {
  bool uses_api = false;
  imports.for_each([&](const char* name, bool /*is_weak*/, void** slot) {
    const bool is_dlsym = std::strcmp(name, "dlsym") == 0;
    void* ours = is_dlsym ? reinterpret_cast<void*>(dlsym) : substitute_for(handle, name);
    if (ours == nullptr || *slot == ours) return;
    uses_api = uses_api || !is_dlsym;
    in_time = in_time && imports.set(slot, ours);
  });
  if (uses_api && !in_time) {
    record_gap("calls from a library opened RTLD_DEEPBIND are not recorded");
  } else if (uses_api && imports.value(DT_INIT_ARRAYSZ) > sizeof(Word)) {  // One is the compiler's.
    record_gap("calls from the constructors of a library opened RTLD_DEEPBIND are not recorded");
  }
}

void check_new_objects(bool in_time) {
  const KeepErrno keep_errno;
  dl_phdr_info object{};
  for (size_t position = std::exchange(first_unchecked, 0); nth_object(position, object);
       ++position) {
    // This also waits for another thread that is still loading it.
    void* handle = dlopen(object.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    rebind(Imports(object), handle, in_time);
    dlclose(handle);
  }
  dlerror();
}

__attribute__((destructor)) void report_missed_libraries_at_exit() {
  if (first_unchecked != 0) check_new_objects(false);
}

}  // namespace

extern "C" __attribute__((used)) void* gputap_note_dlopen(int flags) {
  static std::atomic<void*> real;
  if (real.load() == nullptr) real.store(next_symbol("dlopen"));
  if ((flags & RTLD_DEEPBIND) != 0 && first_unchecked == 0) first_unchecked = object_count();
  if ((flags & RTLD_NOLOAD) == 0) note_library_opening();
  return real.load();
}

void reach_deeply_bound_libraries() {
  if (first_unchecked != 0) check_new_objects(true);
}

}  // namespace gputap::inject
