// A library opened RTLD_DEEPBIND finds its own dependencies before any preload. The flag stays, and
// the library's slots for wrapped functions are rewritten before the program looks anything up.
#include "inject/core/deep_binding.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <span>
#include <utility>

#include "inject/core/binding.h"
#include "inject/core/modules.h"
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

struct Dynamic {
  const dl_phdr_info& object;

  const Elf64_Phdr* segment(uint32_t type) const {
    const std::span segments(object.dlpi_phdr, object.dlpi_phnum);
    const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
    return found != segments.end() ? &*found : nullptr;
  }
  Word value(int64_t tag) const {
    const auto* entry =
        reinterpret_cast<const Elf64_Dyn*>(object.dlpi_addr + segment(PT_DYNAMIC)->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }
  // The loader makes these addresses absolute unless the segment is read-only.
  template <typename Item>
  const Item* table(int64_t tag) const {
    const bool is_absolute = (segment(PT_DYNAMIC)->p_flags & PF_W) != 0;
    return reinterpret_cast<const Item*>(value(tag) + (is_absolute ? 0 : object.dlpi_addr));
  }
};

bool overwrite(const Dynamic& dynamic, void** slot, void* function) {
  constexpr Word page_size = Word{1} << page_shift;
  const Word page = word(slot) & -page_size;
  const Elf64_Phdr* sealed = dynamic.segment(PT_GNU_RELRO);
  const Word start = sealed != nullptr ? dynamic.object.dlpi_addr + sealed->p_vaddr : 0;
  const bool is_sealed = sealed != nullptr && page >= (start & -page_size) &&
                         page < ((start + sealed->p_memsz) & -page_size);
  auto* const memory = reinterpret_cast<void*>(page);
  if (is_sealed && mprotect(memory, page_size, PROT_READ | PROT_WRITE) != 0) return false;
  __atomic_store_n(slot, function, __ATOMIC_RELEASE);
  if (is_sealed) mprotect(memory, page_size, PROT_READ);
  return true;
}

void rebind(const Dynamic& dynamic, void* handle, bool in_time) {
  const auto* symbols = dynamic.table<Elf64_Sym>(DT_SYMTAB);
  const auto* names = dynamic.table<char>(DT_STRTAB);
  bool uses_api = false;
  for (const auto& [table, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
    for (const Elf64_Rela& entry :
         std::span(dynamic.table<Elf64_Rela>(table), dynamic.value(size) / sizeof(Elf64_Rela))) {
      const Word kind = ELF64_R_TYPE(entry.r_info);
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
      if ((kind != R_X86_64_JUMP_SLOT && kind != R_X86_64_GLOB_DAT) || symbol.st_shndx != SHN_UNDEF)
        continue;
      const char* name = names + symbol.st_name;
      const bool is_dlsym = std::strcmp(name, "dlsym") == 0;
      void* ours = is_dlsym ? reinterpret_cast<void*>(dlsym) : substitute_for(handle, name);
      auto** slot = reinterpret_cast<void**>(dynamic.object.dlpi_addr + entry.r_offset);
      if (ours == nullptr || *slot == ours) continue;
      uses_api = uses_api || !is_dlsym;
      in_time = in_time && overwrite(dynamic, slot, ours);
    }
  }
  if (uses_api && !in_time) {
    record_notice("calls from a library opened RTLD_DEEPBIND are not recorded");
  } else if (uses_api && dynamic.value(DT_INIT_ARRAYSZ) > sizeof(Word)) {  // One is the compiler's.
    record_notice("calls from the constructors of a library opened RTLD_DEEPBIND are not recorded");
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
    rebind({object}, handle, in_time);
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
  if ((flags & RTLD_DEEPBIND) != 0 && first_unchecked == 0) {
    for (dl_phdr_info object{}; nth_object(first_unchecked, object);) ++first_unchecked;
  }
  return real.load();
}

void reach_deeply_bound_libraries() {
  if (first_unchecked != 0) check_new_objects(true);
}

}  // namespace gputap::inject
