#include "binary/nvidia/cubin.h"

#include <zstd.h>

#include <map>

#include "binary/bytes.h"
#include "binary/dwarf_declaration.h"
#include "binary/nvidia/line_table.h"

namespace gputap::binary::nvidia {
namespace {

constexpr uint8_t entry_point_flag = 0x10;
constexpr uint64_t reserved_shared_bytes = 1024;

// The .nv.info sections and .nv.compat are runs of these.
struct Record {
  enum Attribute : uint8_t {
    one_chip = 0x09,
    parameter = 0x17,
    register_count = 0x2F,
    large_parameter = 0x45
  };
  static constexpr uint8_t with_data = 4;

  uint8_t format;
  uint8_t attribute;
  uint16_t value;  // The size of the data, if there is any.
};

struct ParameterRecord {
  uint32_t index;
  uint16_t ordinal;
  uint16_t offset;
  uint32_t details;
};

template <typename Visit>
void for_each_record(std::string_view bytes, Visit visit) {
  while (!bytes.empty()) {
    const auto record = load<Record>(bytes);
    const uint64_t size = record.format == Record::with_data ? record.value : 0;
    visit(record, slice(bytes, sizeof record, size));
    bytes.remove_prefix(sizeof record + size);
  }
}

std::vector<Parameter> parameters_of(std::string_view info) {
  std::map<uint16_t, Parameter> by_ordinal;
  for_each_record(info, [&](Record record, std::string_view data) {
    const bool large = record.attribute == Record::large_parameter;
    if (record.attribute != Record::parameter && !large) return;
    const auto entry = load<ParameterRecord>(data);
    const uint64_t size = large ? entry.details & 0xFFFF : entry.details >> 18;
    const bool global_pointer = !large && size == 8 && (entry.details >> 8 & 15) == 4;
    by_ordinal[entry.ordinal] = {
        "",
        {global_pointer ? Type::Kind::pointer : Type::Kind::opaque, "", size},
        entry.offset,
        size};
  });
  std::vector<Parameter> parameters;
  parameters.reserve(by_ordinal.size());
  for (auto& [ordinal, parameter] : by_ordinal) {
    if (ordinal != parameters.size()) throw Error("a kernel lacks parameter {}", parameters.size());
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

std::string target_of(const ElfImage& cubin) {
  const uint32_t flags = cubin.header().e_flags;
  const bool old_layout = cubin.header().e_ident[EI_ABIVERSION] < 8;
  bool one_chip = old_layout && (flags & 0x800) != 0;
  for_each_record(cubin.section_bytes(".nv.compat"), [&](Record record, std::string_view) {
    one_chip |= record.attribute == Record::one_chip && record.value == 1;
  });
  return fmt::format("sm_{}{}", (old_layout ? flags : flags >> 8) & 0xFF, one_chip ? "a" : "");
}

// The sections named `prefix` and a symbol, by that symbol.
auto sections_by_symbol(const ElfImage& cubin, std::string_view prefix) {
  std::unordered_map<std::string_view, const ElfImage::Section*> sections;
  for (const ElfImage::Section& section : cubin.sections()) {
    if (section.name.starts_with(prefix)) sections[section.name.substr(prefix.size())] = &section;
  }
  return sections;
}

void add_declarations(const ElfImage& cubin, std::vector<DeviceKernel>& kernels) {
  const DebugInfo debug(cubin);
  const auto functions = functions_by_symbol(debug);
  auto lines = first_lines(cubin);
  if (functions.empty() && lines.empty()) return;
  for (auto& [kernel, declaration, is_machine_code, advice] : kernels) {
    if (const auto found = functions.find(kernel.symbol); found != functions.end()) {
      declaration = dwarf_declaration(found->second);
    }
    declaration.location = lines[kernel.symbol];
  }
}

}  // namespace

std::vector<DeviceKernel> cubin_kernels(const ElfImage& cubin) {
  const std::string target = target_of(cubin);
  const auto infos = sections_by_symbol(cubin, ".nv.info.");
  const auto shared = sections_by_symbol(cubin, ".nv.shared.");
  std::unordered_map<uint32_t, uint32_t> registers;
  for_each_record(cubin.section_bytes(".nv.info"), [&](Record record, std::string_view data) {
    if (record.attribute != Record::register_count) return;
    registers[load<uint32_t>(data)] = load<uint32_t>(data, sizeof(uint32_t));
  });
  const std::vector<ElfImage::Symbol> symbols = cubin.symbols();
  // From sm_90 on, a linked kernel's section counts the system's share, which ptxas -v leaves out.
  const bool counts_reserve =
      cubin.header().e_type != ET_REL &&
      std::ranges::count(symbols, ".nv.reservedSmem.offset0", &ElfImage::Symbol::name) != 0;
  std::vector<DeviceKernel> kernels;
  for (uint32_t i = 0; i < symbols.size(); ++i) {
    const ElfImage::Symbol& symbol = symbols[i];
    if (!symbol.is_function() || !symbol.is_defined()) continue;
    if ((symbol.st_other & entry_point_flag) == 0) continue;
    Kernel kernel{.symbol = std::string(symbol.name), .targets = {target}};
    const auto info = infos.find(symbol.name);
    if (info == infos.end()) throw Error("the kernel {} has no .nv.info section", symbol.name);
    kernel.parameters = parameters_of(info->second->bytes);
    if (registers.contains(i)) kernel.registers = registers[i];
    const uint64_t size = shared.contains(symbol.name) ? shared.at(symbol.name)->sh_size : 0;
    kernel.shared_bytes =
        counts_reserve && size >= reserved_shared_bytes ? size - reserved_shared_bytes : size;
    kernels.push_back({.kernel = std::move(kernel), .names_advice = names_advice});
  }
  add_declarations(cubin, kernels);
  return kernels;
}

std::optional<std::vector<std::string>> peek_functions(const CodeImage& image) {
  if (image.packing != CodeImage::Packing::zstd || !image.is_machine_code) return std::nullopt;
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_inBuffer input{image.bytes.data(), image.bytes.size(), 0};
  // ptxas writes the section names first, and then the symbol names; both tables start alike.
  constexpr std::string_view table_start("\0.shstrtab\0", 11), code_prefix("\0.text.", 7);
  std::string text;
  size_t end = 0;
  while (end == text.size()) {
    const size_t done = text.size();
    text.resize(done + (16 << 10));
    ZSTD_outBuffer output{text.data(), text.size(), done};
    if (ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input))) return std::nullopt;
    text.resize(output.pos);
    if (text.size() == done || text.size() > max_unpacked_bytes ||
        text.find(table_start) != sizeof(Elf64_Ehdr)) {
      return std::nullopt;
    }
    end = find_fast(text, table_start,
                    std::max(done, 2 * sizeof(Elf64_Ehdr)) - 2 * table_start.size());
  }
  text.resize(end);
  std::vector<std::string> names;
  for (size_t at = 0; (at = find_fast(text, code_prefix, at)) != text.size();) {
    names.emplace_back(string_at(text, at += code_prefix.size()));
  }
  return names;
}

}  // namespace gputap::binary::nvidia
