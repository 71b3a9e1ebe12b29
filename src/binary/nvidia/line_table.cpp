#include "binary/nvidia/line_table.h"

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

struct Row {
  uint64_t address = 0;
  uint64_t file = 1;
  uint64_t line = 1;
  uint64_t caller = 0;  // The number of the row that this one is inlined at, from 1.
  bool ends_sequence = false;
};

std::vector<Row> read_rows(const LineUnit& unit, Reader program, size_t limit) {
  constexpr uint8_t set_inlined_at = 0x90;  // NVIDIA's own extended opcode.
  const int first_special = static_cast<int>(unit.operand_counts.size()) + 1;
  std::vector<Row> rows;
  for (Row row; rows.size() < limit && unit.line_range != 0 && !row.ends_sequence;) {
    const auto code = program.fixed<uint8_t>();
    if (code >= first_special) {
      row.address += (code - first_special) / unit.line_range;
      row.line += unit.line_base + (code - first_special) % unit.line_range;
    } else if (code == 0) {
      Reader extended{program.bytes(program.leb128())};
      const auto kind = extended.fixed<uint8_t>();
      if (kind == set_inlined_at) row.caller = extended.leb128();
      row.ends_sequence = kind == DW_LNE_end_sequence;
    } else if (code == DW_LNS_advance_line) {
      row.line += program.leb128(true);
    } else if (code == DW_LNS_advance_pc) {
      row.address += program.leb128();
    } else if (code == DW_LNS_const_add_pc) {
      row.address += (255 - first_special) / unit.line_range;
    } else if (code == DW_LNS_set_file) {
      row.file = program.leb128();
    } else {
      for (int i = 0; i < unit.operand_counts[code - 1]; ++i) program.leb128();
    }
    if (code >= first_special || code == DW_LNS_copy || row.ends_sequence) rows.push_back(row);
  }
  return rows;
}

SourceLocation location_of(const LineUnit& unit, const Row& row) {
  if (row.ends_sequence || row.file - 1 >= unit.files.size()) return {};
  SourceLocation location = unit.files[row.file - 1];
  location.line = row.line;
  return location;
}

// Calls `visit(symbol, start, unit, program)` for the rows of each function.
template <typename Visit>
void for_each_sequence(const ElfImage& cubin, Visit visit) {
  const std::string_view table = cubin.section_bytes(".debug_line");
  if (table.empty()) return;
  std::map<uint64_t, LineUnit> units;  // By where they end.
  for (Reader reader{table}; reader.rest.size() > sizeof(uint32_t);) {
    const std::string_view bytes = reader.bytes(reader.fixed<uint32_t>());
    if (!bytes.empty()) units[table.size() - reader.rest.size()] = read_unit({bytes});
  }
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
      auto addend = program.fixed<uint64_t>();
      if (step == sizeof(Elf64_Rela)) addend = load<Elf64_Rela>(relocations, at).r_addend;
      const ElfImage::Symbol& symbol = symbols[ELF64_R_SYM(entry.r_info)];
      visit(symbol, symbol.st_value + addend, unit->second, program);
    }
  }
}

}  // namespace

std::unordered_map<std::string_view, SourceLocation> first_lines(const ElfImage& cubin) {
  std::unordered_map<std::string_view, SourceLocation> lines;
  for_each_sequence(cubin, [&](const auto& symbol, uint64_t, const LineUnit& unit, Reader program) {
    for (const Row& row : read_rows(unit, program, 1))
      lines.emplace(symbol.name, location_of(unit, row));
  });
  return lines;
}

std::map<uint64_t, std::vector<SourceLocation>> section_lines(const ElfImage& cubin,
                                                              size_t section) {
  constexpr size_t max_depth = 64;
  std::map<uint64_t, std::vector<SourceLocation>> lines;
  for_each_sequence(
      cubin, [&](const auto& symbol, uint64_t start, const LineUnit& unit, Reader program) {
        if (symbol.st_shndx != section) return;
        const std::vector<Row> rows = read_rows(unit, program, SIZE_MAX);
        for (const Row& row : rows) {
          std::vector<SourceLocation>& frames = lines[start + row.address];
          if (row.ends_sequence) continue;
          frames = {location_of(unit, row)};
          for (const Row* at = &row; at->caller - 1 < rows.size() && frames.size() < max_depth;) {
            at = &rows[at->caller - 1];
            frames.push_back(location_of(unit, *at));
          }
        }
      });
  return lines;
}

}  // namespace gputap::binary::nvidia
