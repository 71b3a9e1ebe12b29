// The slots through which a loaded object reaches other objects' functions.
#pragma once

#include <link.h>

#include <span>
#include <utility>

#include "wire/record.h"

namespace gputap::inject {

class Imports {
 public:
  explicit Imports(const dl_phdr_info& object) : object_(object) {}

  // Calls `visit(name, is_weak, slot)` for each.
  template <typename Visit>
  void for_each(Visit visit) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
      const std::span entries(table<Elf64_Rela>(start), value(size) / sizeof(Elf64_Rela));
      // Those that come first, by far the most, name no symbol.
      for (const Elf64_Rela& entry : entries.subspan(start == DT_RELA ? value(DT_RELACOUNT) : 0)) {
        const wire::Word kind = ELF64_R_TYPE(entry.r_info);
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
        const bool is_address = kind == R_X86_64_JUMP_SLOT || kind == R_X86_64_GLOB_DAT ||
                                (kind == R_X86_64_64 && entry.r_addend == 0);
        if (!is_address || symbol.st_shndx != SHN_UNDEF) continue;
        visit(names + symbol.st_name, ELF64_ST_BIND(symbol.st_info) == STB_WEAK,
              reinterpret_cast<void**>(object_.dlpi_addr + entry.r_offset));
      }
    }
  }

  // False if the slot cannot be made writable.
  bool set(void** slot, void* function) const;
  // Of an entry of the dynamic section; zero if there is none.
  wire::Word value(int64_t tag) const;

 private:
  const Elf64_Phdr* segment(uint32_t type) const;
  // The loader makes these addresses absolute unless the segment is read-only.
  template <typename Item>
  const Item* table(int64_t tag) const {
    const bool is_absolute = (segment(PT_DYNAMIC)->p_flags & PF_W) != 0;
    return reinterpret_cast<const Item*>(value(tag) + (is_absolute ? 0 : object_.dlpi_addr));
  }

  const dl_phdr_info& object_;
};

}  // namespace gputap::inject
