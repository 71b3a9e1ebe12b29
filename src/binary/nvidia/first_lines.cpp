#include "binary/nvidia/first_lines.h"

#include <dwarf.h>

#include <filesystem>
#include <map>

#include "binary/bytes.h"

namespace gputap::binary::nvidia {
namespace {

struct Reader {
  std::string_view rest;

  std::string_view bytes(uint64_t size) {
    const std::string_view taken = slice(rest, 0, size);
    rest.remove_prefix(size);
    return taken;
  }
  template <typename Value>
  Value fixed() {
    return load<Value>(bytes(sizeof(Value)));
  }
  std::string_view string() {
    const std::string_view text = bytes(string_at(rest, 0).size());
    bytes(1);
    return text;
  }
  uint64_t leb128(bool is_signed = false) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64;) {
      const auto byte = fixed<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      shift += 7;
      if ((byte & 0x80) != 0) continue;
      return is_signed && (byte & 0x40) != 0 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    throw Error("a number in the line table is too long");
  }
};

// The header of a unit of the line table, in the DWARF 2 to 4 form that ptxas writes.
struct LineUnit {
  int8_t line_base = 0;
  uint8_t line_range = 0;
  std::string_view operand_counts;
  std::vector<SourceLocation> files;
};

LineUnit read_unit(Reader reader) {
  LineUnit unit;
  const auto version = reader.fixed<uint16_t>();
  if (version > 4) return unit;
  reader.bytes(version == 4 ? 7 : 6);
  unit.line_base = reader.fixed<int8_t>();
  unit.line_range = reader.fixed<uint8_t>();
  unit.operand_counts = reader.bytes(reader.fixed<uint8_t>() - 1);
  std::vector<std::filesystem::path> folders(1);
  for (std::string_view name; !(name = reader.string()).empty();) folders.emplace_back(name);
  for (std::string_view name; !(name = reader.string()).empty();) {
    const uint64_t folder = reader.leb128(), time = reader.leb128(), size = reader.leb128();
    unit.files.push_back({folders[folder < folders.size() ? folder : 0] / name, 0, size, time});
  }
  return unit;
}

SourceLocation first_row(const LineUnit& unit, Reader program) {
  constexpr int max_steps = 64;
  uint64_t file = 1, line = 1;
  for (int step = 0; step < max_steps && unit.line_range != 0; ++step) {
    const auto code = program.fixed<uint8_t>();
    const int special = code - static_cast<int>(unit.operand_counts.size()) - 1;
    if (special >= 0 || code == DW_LNS_copy) {
      if (file - 1 >= unit.files.size()) break;
      SourceLocation location = unit.files[file - 1];
      location.line = line + (special >= 0 ? unit.line_base + special % unit.line_range : 0);
      return location;
    }
    if (code == 0) {
      program.bytes(program.leb128());
    } else if (code == DW_LNS_advance_line) {
      line += program.leb128(true);
    } else if (code == DW_LNS_set_file) {
      file = program.leb128();
    } else {
      for (int i = 0; i < unit.operand_counts[code - 1]; ++i) program.leb128();
    }
  }
  return {};
}

}  // namespace

std::unordered_map<std::string_view, SourceLocation> first_lines(const ElfImage& cubin) {
  const std::string_view table = cubin.section_bytes(".debug_line");
  if (table.empty()) return {};
  std::map<uint64_t, LineUnit> units;  // By where they end.
  for (Reader reader{table}; reader.rest.size() > sizeof(uint32_t);) {
    const std::string_view bytes = reader.bytes(reader.fixed<uint32_t>());
    if (!bytes.empty()) units[table.size() - reader.rest.size()] = read_unit({bytes});
  }
  std::unordered_map<std::string_view, SourceLocation> lines;
  const std::vector<ElfImage::Symbol> symbols = cubin.symbols();
  for (const auto& [name, step] : {std::pair(".rela.debug_line", sizeof(Elf64_Rela)),
                                   std::pair(".rel.debug_line", sizeof(Elf64_Rel))}) {
    const std::string_view relocations = cubin.section_bytes(name);
    for (size_t at = 0; at < relocations.size(); at += step) {
      const auto entry = load<Elf64_Rel>(relocations, at);
      const auto unit = units.upper_bound(entry.r_offset);
      if (unit == units.end() || ELF64_R_SYM(entry.r_info) >= symbols.size()) continue;
      // The relocation fills in the address that opens the function's rows.
      Reader program{table.substr(entry.r_offset)};
      program.bytes(sizeof(uint64_t));
      lines.emplace(symbols[ELF64_R_SYM(entry.r_info)].name, first_row(unit->second, program));
    }
  }
  return lines;
}

}  // namespace gputap::binary::nvidia
