#pragma once

#include <optional>

#include "binary/elf_image.h"
#include "binary/range_map.h"
#include "support/file.h"

namespace gputap::binary {

// The functions of one ELF file and of its separate debug file. It reads no DWARF, so it is quick.
class SymbolTable {
 public:
  // It points into `image`.
  SymbolTable(const std::filesystem::path& path, const ElfImage& image);

  // Empty if there is no debug information.
  const std::filesystem::path& debug_path() const { return debug_path_; }
  std::string_view function_at(uint64_t address);

 private:
  void add(const ElfImage& image);

  std::filesystem::path debug_path_;
  std::optional<MappedFile> debug_file_;
  RangeMap<std::string_view> symbols_;
};

}  // namespace gputap::binary
