#include "att/code_object.h"

#include <algorithm>
#include <tuple>

#include "binary/elf_image.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::att {

CodeObject::CodeObject(std::filesystem::path path) : path_(std::move(path)) {
  const MappedFile file(path_);
  const binary::ElfImage image(file.bytes());
  if (image.header().e_machine != EM_AMDGPU) throw Error("it is not code for an AMD GPU");
  for (const binary::ElfImage::Section& section : image.sections()) {
    if ((section.sh_flags & SHF_EXECINSTR) != 0) {
      code_.push_back({section.sh_addr, section.sh_addr + section.bytes.size()});
    }
  }
  for (const binary::ElfImage::Symbol& symbol : image.symbols()) {
    if (!symbol.is_function() || !symbol.is_defined() || symbol.name.empty()) continue;
    functions_.push_back(
        {{symbol.st_value, symbol.st_value + symbol.st_size}, std::string(symbol.name)});
  }
  std::ranges::sort(functions_, std::greater(), [](const Function& function) {
    return std::tie(function.range.start, function.range.end, function.symbol);
  });
  has_lines_ = image.section(".debug_line") != nullptr;
}

bool CodeObject::has_code_at(uint64_t address) const {
  return address % 4 == 0 && std::ranges::any_of(code_, [&](const binary::AddressRange& range) {
           return range.start <= address && address < range.end;
         });
}

const CodeObject::Function* CodeObject::function_before(uint64_t address) const {
  const auto found = std::ranges::lower_bound(
      functions_, address, std::greater(), [](const Function& each) { return each.range.start; });
  return found == functions_.end() ? nullptr : &*found;
}

const std::vector<model::SourceLine>& CodeObject::source_at(uint64_t address) {
  const auto [entry, is_new] = sources_.try_emplace(address);
  if (is_new && has_lines_) {
    if (!symbolizer_) symbolizer_.emplace(path_, "");
    for (binary::SourceFrame& frame : symbolizer_->frames(address)) {
      if (!frame.file.empty()) entry->second.push_back({std::move(frame.file), frame.line});
    }
  }
  return entry->second;
}

}  // namespace gputap::att
