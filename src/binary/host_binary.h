#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>

#include "binary/declaration.h"
#include "binary/function_index.h"
#include "binary/registrations.h"

namespace gputap::binary {

// What the host's side of a program says of its kernels. Each index is built at its first use.
class HostBinary {
 public:
  // `bytes` are those of the file at `path`, and must outlast this.
  HostBinary(const std::filesystem::path& path, std::string_view bytes);

  bool has_debug_info() const { return !debug_path_.empty(); }
  // What the program passes to the runtime to launch the kernel; none in an object.
  std::vector<uint64_t> addresses(const std::string& symbol);
  Declaration declaration(const std::string& symbol);
  // The types of an extern "C" kernel, from the name of the stub that nvcc makes for it.
  std::vector<Parameter> stub_parameters(const std::string& symbol);

 private:
  void index_symbols();
  std::optional<size_t> symbol_index(const std::string& symbol);
  Declaration declaration_at(uint64_t address);
  SourceLocation template_location(const std::string& symbol);

  ElfImage image_;
  std::filesystem::path debug_path_;
  std::optional<DebugInfo> debug_;
  std::optional<FunctionIndex> functions_;
  std::optional<Registrations> registered_;
  std::optional<std::vector<ElfImage::Symbol>> symbols_;
  std::unordered_map<std::string_view, size_t> by_name_;
  std::unordered_map<std::string, size_t> by_declaration_;
  std::unordered_multimap<std::string, size_t> by_template_;
  std::optional<std::unordered_map<std::string_view, std::string_view>> stubs_;
};

}  // namespace gputap::binary
