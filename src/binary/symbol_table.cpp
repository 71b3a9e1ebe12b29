#include "binary/symbol_table.h"

#include "binary/debug_info.h"

namespace gputap::binary {

SymbolTable::SymbolTable(const std::filesystem::path& path, const ElfImage& image)
    : debug_path_(find_debug_file(path, image)) {
  if (!debug_path_.empty() && debug_path_ != path)
    add(ElfImage(debug_file_.emplace(debug_path_).bytes()));
  add(image);
  symbols_.sort();
}

std::string_view SymbolTable::function_at(uint64_t address) {
  const std::string_view* found = symbols_.find(address);
  return found != nullptr ? *found : "";
}

void SymbolTable::add(const ElfImage& image) {
  const std::vector<ElfImage::Symbol> symbols = image.symbols();
  // Of aliases such as __libc_malloc and malloc, people know the plain one.
  for (const bool reserved : {false, true}) {
    for (const ElfImage::Symbol& symbol : symbols) {
      if (!symbol.is_function() || symbol.name.starts_with('_') != reserved) continue;
      symbols_.add(symbol.st_value, symbol.st_value + symbol.st_size,
                   symbol.name.substr(0, symbol.name.find('@')));
    }
  }
}

}  // namespace gputap::binary
