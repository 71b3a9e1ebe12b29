#pragma once

#include <elfutils/libdwfl.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "binary/declaration.h"
#include "binary/elf_image.h"

namespace gputap::binary {

// The file with an ELF file's DWARF: itself, or a separate one on this machine that its build id
// or debug link names. Empty if there is none.
std::filesystem::path find_debug_file(const std::filesystem::path& path, const ElfImage& image);

// The DWARF of one ELF file. Where it is missing or damaged, there are no units.
class DebugInfo {
 public:
  explicit DebugInfo(const std::filesystem::path& path);
  explicit DebugInfo(const ElfImage& image);

  struct Unit {
    Dwarf_Die head;  // Has the address ranges and the line table.
    Dwarf_Die body;  // Has the entries; it differs from `head` in split DWARF.
  };
  std::vector<Unit> units() const;
  // An object file's DWARF has addresses that libdwfl chose. This is the one it chose for a symbol.
  uint64_t placed_address(size_t symbol_index) const;

 private:
  std::string copy_;  // libelf writes to the image that it is given.
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> owned_{nullptr, dwarf_end};
  Dwfl_Module* module_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

// Attributes are looked up through declarations and abstract origins too.
std::string_view text_attribute(Dwarf_Die& die, unsigned name);
uint64_t number_attribute(Dwarf_Die& die, unsigned name, uint64_t fallback = 0);
std::string_view linkage_name(Dwarf_Die& die);
std::vector<Dwarf_Die> children(Dwarf_Die& die);

// A path from a unit's line table, made absolute with the unit's folder.
std::string source_path(Dwarf_Die& unit, const char* file);

// No entry is followed to a deeper level.
inline constexpr int max_entry_depth = 256;

}  // namespace gputap::binary
