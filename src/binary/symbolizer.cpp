#include "binary/symbolizer.h"

#include <dwarf.h>

#include <algorithm>
#include <map>
#include <optional>

#include "binary/demangle.h"
#include "binary/function_index.h"
#include "binary/symbol_table.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

// An unrolled kernel has thousands of inlined calls in one scope, so each scope is indexed once.
using InnerScopes = std::map<const void*, RangeMap<Dwarf_Die>>;

// The function, then each call inlined at the address.
std::vector<Dwarf_Die> inline_chain(Dwarf_Die scope, uint64_t address, InnerScopes& scopes) {
  std::vector<Dwarf_Die> chain{scope};
  for (int depth = 0; depth < max_entry_depth; ++depth) {
    const auto [inner, is_new] = scopes.try_emplace(scope.addr);
    if (is_new) {
      for (Dwarf_Die& die : children(scope)) {
        Dwarf_Addr base = 0, start = 0, end = 0;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
          inner->second.add(start, end, die);
        }
      }
      inner->second.sort();
    }
    const Dwarf_Die* next = inner->second.find(address);
    if (next == nullptr) break;
    scope = *next;
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) chain.push_back(scope);
  }
  return chain;
}

// GCC gives local functions no linkage name, but their symbols have the namespaces.
std::string function_name(Dwarf_Die& die, std::string_view symbol) {
  if (const std::string_view name = linkage_name(die); name.starts_with("_Z")) symbol = name;
  const std::string_view plain = text_attribute(die, DW_AT_name);
  return symbol.starts_with("_Z") || plain.empty() ? demangled_name(symbol) : std::string(plain);
}

}  // namespace

class Symbolizer::Index {
 public:
  Index(const std::filesystem::path& path, MappedFile file, const ElfImage& image)
      : file_(std::move(file)), symbols_(path, image), debug_(symbols_.debug_path()) {}

  std::vector<SourceFrame> frames(uint64_t address) {
    const std::string_view symbol = symbols_.function_at(address);
    const SourceLocation location = functions_.line_at(address);
    SourceFrame frame{"", location.file, location.line};
    std::vector<SourceFrame> frames;
    if (Dwarf_Die* function = functions_.function_at(address)) {
      std::vector<Dwarf_Die> chain = inline_chain(*function, address, inner_scopes_);
      for (; chain.size() > 1; chain.pop_back()) {
        frames.push_back({function_name(chain.back(), ""), frame.file, frame.line});
        frame = call_site(*functions_.unit_at(address), chain.back());
      }
      frame.function = function_name(*function, symbol);
    }
    if (frame.function.empty()) frame.function = demangled_name(symbol);
    if (!frame.function.empty() || !frame.file.empty()) frames.push_back(frame);
    return frames;
  }

 private:
  static SourceFrame call_site(DebugInfo::Unit& unit, Dwarf_Die& call) {
    Dwarf_Files* files = nullptr;
    if (dwarf_getsrcfiles(&unit.head, &files, nullptr) != 0) return {};
    const uint64_t file = number_attribute(call, DW_AT_call_file);
    return {"", source_path(unit.head, dwarf_filesrc(files, file, nullptr, nullptr)),
            static_cast<uint32_t>(number_attribute(call, DW_AT_call_line))};
  }

  MappedFile file_;
  SymbolTable symbols_;
  DebugInfo debug_;
  FunctionIndex functions_{debug_};
  InnerScopes inner_scopes_;
};

Symbolizer::Symbolizer(const std::filesystem::path& elf, std::string_view build_id) {
  MappedFile file(elf);
  try {
    const ElfImage image(file.bytes());
    if (!build_id.empty() && image.build_id() != build_id) {
      throw Error("it has been rebuilt or replaced; record again");
    }
    index_ = std::make_unique<Index>(elf, std::move(file), image);
  } catch (const Error& error) {
    throw Error("cannot read the symbols of {}: {}", elf.string(), error.what());
  }
}

Symbolizer::Symbolizer(Symbolizer&&) noexcept = default;
Symbolizer& Symbolizer::operator=(Symbolizer&&) noexcept = default;
Symbolizer::~Symbolizer() = default;

std::vector<SourceFrame> Symbolizer::frames(uint64_t elf_virtual_address) {
  return index_->frames(elf_virtual_address);
}

}  // namespace gputap::binary
