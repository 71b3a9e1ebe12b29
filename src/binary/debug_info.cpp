#include "binary/debug_info.h"

#include <dwarf.h>
#include <fmt/format.h>
#include <zlib.h>

#include "binary/bytes.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

namespace fs = std::filesystem;

// The standard callback would ask debuginfod servers.
int find_nothing(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                 char**) {
  return -1;
}

const Dwfl_Callbacks local_only{.find_debuginfo = find_nothing,
                                .section_address = dwfl_offline_section_address};

bool has_dwarf(const ElfImage& image) {
  return !image.section_bytes(".debug_info").empty() || image.section(".zdebug_info") != nullptr;
}

bool belongs_to(const fs::path& candidate, std::string_view build_id, std::string_view link) {
  std::error_code ignored;
  if (!fs::is_regular_file(candidate, ignored)) return false;
  try {
    const MappedFile file(candidate);
    const ElfImage image(file.bytes());
    if (!has_dwarf(image)) return false;
    if (!build_id.empty()) return image.build_id() == build_id;
    return load<uint32_t>(link, link.size() - 4) ==
           crc32_z(0, reinterpret_cast<const Bytef*>(file.bytes().data()), file.bytes().size());
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

fs::path find_debug_file(const fs::path& path, const ElfImage& image) {
  if (has_dwarf(image)) return path;
  const fs::path system = "/usr/lib/debug";
  const std::string_view id = image.build_id();
  const std::string_view link = image.section_bytes(".gnu_debuglink");
  std::vector<fs::path> candidates;
  if (id.size() > 1) {
    const std::vector<uint8_t> rest(id.begin() + 1, id.end());
    candidates.push_back(system / fmt::format(".build-id/{:02x}/{:02x}.debug",
                                              static_cast<uint8_t>(id[0]), fmt::join(rest, "")));
  }
  if (!link.empty()) {
    std::error_code ignored;
    const fs::path folder = fs::canonical(path, ignored).parent_path();
    for (const fs::path& place : {folder, folder / ".debug", system / folder.relative_path()}) {
      candidates.push_back(place / string_at(link, 0));
    }
  }
  for (const fs::path& candidate : candidates) {
    if (belongs_to(candidate, id, link)) return candidate;
  }
  return {};
}

// libdwfl applies the relocations that an object file's DWARF needs.
DebugInfo::DebugInfo(const fs::path& path) {
  if (path.empty()) return;
  session_.reset(dwfl_begin(&local_only));
  module_ = dwfl_report_offline(session_.get(), "", path.c_str(), -1);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  Dwarf_Addr bias = 0;
  if (module_ != nullptr) dwarf_ = dwfl_module_getdwarf(module_, &bias);
}

DebugInfo::DebugInfo(const ElfImage& image) {
  if (!has_dwarf(image)) return;
  copy_ = image.bytes();
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(copy_.data(), copy_.size()));
  if (elf_) owned_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  dwarf_ = owned_.get();
}

std::vector<DebugInfo::Unit> DebugInfo::units() const {
  std::vector<Unit> units;
  Unit unit{};
  uint8_t type = 0;
  for (Dwarf_CU* cursor = nullptr;
       dwarf_ != nullptr &&
       dwarf_get_units(dwarf_, cursor, &cursor, nullptr, &type, &unit.head, &unit.body) == 0;) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    if (unit.body.addr == nullptr) unit.body = unit.head;
    units.push_back(unit);
  }
  return units;
}

uint64_t DebugInfo::placed_address(size_t symbol_index) const {
  GElf_Sym symbol;
  GElf_Addr address = 0;
  dwfl_module_getsym_info(module_, symbol_index, &symbol, &address, nullptr, nullptr, nullptr);
  return address;
}

std::string_view text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

uint64_t number_attribute(Dwarf_Die& die, unsigned name, uint64_t fallback) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) == 0 ? value
                                                                                    : fallback;
}

std::string_view linkage_name(Dwarf_Die& die) {
  const std::string_view name = text_attribute(die, DW_AT_linkage_name);
  return name.empty() ? text_attribute(die, DW_AT_MIPS_linkage_name) : name;
}

std::vector<Dwarf_Die> children(Dwarf_Die& die) {
  std::vector<Dwarf_Die> found;
  Dwarf_Die child;
  for (int end = dwarf_child(&die, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    found.push_back(child);
  }
  return found;
}

std::string source_path(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return {};
  return (fs::path(text_attribute(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

}  // namespace gputap::binary
