#include "binary/host_binary.h"

#include "binary/demangle.h"
#include "binary/dwarf_declaration.h"
#include "binary/mangled_name.h"
#include "binary/nvidia/stub.h"
#include "binary/registrations.h"

namespace gputap::binary {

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

std::optional<uint64_t> HostBinary::address(const std::string& symbol) {
  if (image_.header().e_type == ET_REL) return std::nullopt;
  if (!registered_) registered_ = registered_kernels(image_);
  if (const auto found = registered_->find(symbol); found != registered_->end()) {
    return found->second;
  }
  const std::optional<size_t> index = symbol_index(symbol);
  return index ? std::optional((*symbols_)[*index].st_value) : std::nullopt;
}

Declaration HostBinary::declaration(const std::string& symbol) {
  if (!has_debug_info()) return {};
  if (!functions_) functions_.emplace(debug_.emplace(debug_path_));
  std::optional<uint64_t> start = address(symbol);
  if (const auto index = start ? std::nullopt : symbol_index(symbol)) {
    start = debug_->placed_address(*index);
  }
  const Dwarf_Die* function = start ? functions_->function_at(*start) : nullptr;
  return function != nullptr ? dwarf_declaration(*function) : Declaration();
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
