#include "inject/core/imports.h"

#include <sys/mman.h>

#include "inject/core/writer.h"

namespace gputap::inject {

const Elf64_Phdr* Imports::segment(uint32_t type) const {
  const std::span segments(object_.dlpi_phdr, object_.dlpi_phnum);
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  return found != segments.end() ? &*found : nullptr;
}

Word Imports::value(int64_t tag) const {
  const auto* entry =
      reinterpret_cast<const Elf64_Dyn*>(object_.dlpi_addr + segment(PT_DYNAMIC)->p_vaddr);
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

bool Imports::set(void** slot, void* function) const {
  if ((value(DT_FLAGS) & DF_TEXTREL) != 0) return false;
  constexpr Word page_size = Word{1} << page_shift;
  const Word page = word(slot) & -page_size;
  const Elf64_Phdr* sealed = segment(PT_GNU_RELRO);
  const Word start = sealed != nullptr ? object_.dlpi_addr + sealed->p_vaddr : 0;
  const bool is_sealed = sealed != nullptr && page >= (start & -page_size) &&
                         page < ((start + sealed->p_memsz) & -page_size);
  auto* const memory = reinterpret_cast<void*>(page);
  if (is_sealed && mprotect(memory, page_size, PROT_READ | PROT_WRITE) != 0) return false;
  __atomic_store_n(slot, function, __ATOMIC_RELEASE);
  if (is_sealed) mprotect(memory, page_size, PROT_READ);
  return true;
}

}  // namespace gputap::inject
