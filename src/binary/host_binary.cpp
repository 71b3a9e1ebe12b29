#include "binary/host_binary.h"

#include "binary/demangle.h"
#include "binary/dwarf_declaration.h"
#include "binary/mangled_name.h"
#include "binary/nvidia/stub.h"

namespace gputap::binary {
namespace {

// "blas::reduce" for blas::reduce<float>; empty for what is no template.
std::string template_name(std::string_view symbol) {
  const std::string name = demangled_name(symbol);
  return name.ends_with('>') ? name.substr(0, name.find('<')) : "";
}

}  // namespace

HostBinary::HostBinary(const std::filesystem::path& path, std::string_view bytes)
    : image_(bytes), debug_path_(find_debug_file(path, image_)) {}

void HostBinary::index_symbols() {
  if (symbols_) return;
  symbols_ = image_.symbols();
  for (size_t i = 0; i < symbols_->size(); ++i) {
    const ElfImage::Symbol& symbol = (*symbols_)[i];
    if (!symbol.is_defined()) continue;
    by_name_.emplace(symbol.name, i);
    // nvcc makes a template kernel static on the host, which changes its symbol.
    if (image_.header().e_type == ET_REL && symbol.is_function()) {
      by_declaration_.emplace(demangled_declaration(symbol.name), i);
      by_template_.emplace(template_name(symbol.name), i);
    }
  }
}

std::optional<size_t> HostBinary::symbol_index(const std::string& symbol) {
  index_symbols();
  if (const auto found = by_name_.find(symbol); found != by_name_.end()) return found->second;
  if (by_declaration_.empty()) return std::nullopt;
  const auto found = by_declaration_.find(demangled_declaration(symbol));
  return found != by_declaration_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<uint64_t> HostBinary::addresses(const std::string& symbol) {
  if (image_.header().e_type == ET_REL) return {};
  if (!registered_) registered_ = registered_kernels(image_);
  if (const auto found = registered_->find(symbol); found != registered_->end()) {
    return found->second;
  }
  if (const auto index = symbol_index(symbol)) return {(*symbols_)[*index].st_value};
  return {};
}

Declaration HostBinary::declaration_at(uint64_t address) {
  const Dwarf_Die* function = functions_->function_at(address);
  return function != nullptr ? dwarf_declaration(*function) : Declaration();
}

// In an object file nothing pairs a lambda's two names, but the template is declared just once.
SourceLocation HostBinary::template_location(const std::string& symbol) {
  const std::string name = template_name(symbol);
  SourceLocation agreed;
  for (auto [at, end] = by_template_.equal_range(name); at != end && !name.empty(); ++at) {
    SourceLocation found = declaration_at(debug_->placed_address(at->second)).location;
    if (agreed.line != 0 && (agreed.line != found.line || agreed.file != found.file)) return {};
    agreed = std::move(found);
  }
  return agreed;
}

Declaration HostBinary::declaration(const std::string& symbol) {
  if (!has_debug_info()) return {};
  if (!functions_) functions_.emplace(debug_.emplace(debug_path_));
  std::vector<uint64_t> starts = addresses(symbol);
  if (const auto index = starts.empty() ? symbol_index(symbol) : std::nullopt) {
    starts.push_back(debug_->placed_address(*index));
  }
  if (starts.empty()) return {.location = template_location(symbol)};
  std::optional<Declaration> agreed;
  for (const uint64_t start : starts) {
    Declaration found = declaration_at(start);
    // Static kernels of two source files can share a symbol, and nothing else.
    if (agreed && agreed->location.file != found.location.file) return {};
    agreed = std::move(found);
  }
  return std::move(*agreed);
}

std::vector<Parameter> HostBinary::stub_parameters(const std::string& symbol) {
  if (!stubs_) {
    stubs_.emplace();
    for (const ElfImage::Symbol& stub : image_.symbols()) {
      if (stub.is_function()) stubs_->emplace(nvidia::kernel_of_stub(stub.name), stub.name);
    }
  }
  const auto found = stubs_->find(symbol);
  return found != stubs_->end() ? mangled_parameters(found->second) : std::vector<Parameter>();
}

}  // namespace gputap::binary
