#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gputap::binary {

struct SourceFrame {
  std::string function;  // Demangled, without parameters.
  std::string file;      // Empty without DWARF.
  uint32_t line = 0;
};

// Turns addresses in one ELF file into functions and lines. Use it from one thread at a time.
class Symbolizer {
 public:
  // `build_id` is raw bytes, and is not checked if empty.
  // Throws Error if the file is missing, is no ELF file or has another build id.
  Symbolizer(const std::filesystem::path& elf, std::string_view build_id);
  Symbolizer(Symbolizer&&) noexcept;
  Symbolizer& operator=(Symbolizer&&) noexcept;
  ~Symbolizer();

  // Innermost first, with inlined frames; empty if nothing is known.
  // For a call site, pass the return address less one.
  std::vector<SourceFrame> frames(uint64_t elf_virtual_address);

 private:
  class Index;
  std::unique_ptr<Index> index_;
};

}  // namespace gputap::binary
