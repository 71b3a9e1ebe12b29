#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace gputap::binary {

// A view of a 64-bit ELF file in memory, for host and device code alike. It copies nothing, so
// that a library's thousands of cubins cost little. Damage throws Error.
class ElfImage {
 public:
  struct Section : Elf64_Shdr {
    std::string_view name;
    std::string_view bytes;
  };
  struct Symbol : Elf64_Sym {
    std::string_view name;
    bool is_function() const { return ELF64_ST_TYPE(st_info) == STT_FUNC; }
    bool is_defined() const { return st_shndx != SHN_UNDEF; }
  };

  static bool matches(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
  explicit ElfImage(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section* section(std::string_view name) const;
  // Empty if there is no such section.
  std::string_view section_bytes(std::string_view name) const;
  // The full symbol table or, in a stripped file, the dynamic one.
  std::vector<Symbol> symbols() const;
  std::vector<Symbol> symbols(const Section& table) const;
  // The contents of every note of this owner and type.
  std::vector<std::string_view> notes(std::string_view owner, uint32_t type) const;
  std::string_view build_id() const;

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
};

}  // namespace gputap::binary
