#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "support/file.h"

struct Elf;
struct Dwarf_CFI_s;

namespace gputap::binary {

// How to find an x86-64 function's caller. The default is that of code with a frame pointer.
struct UnwindRule {
  enum class Base : uint8_t { none, stack_pointer, frame_pointer };
  Base base = Base::frame_pointer;  // With `offset`, gives the caller's stack pointer.
  int32_t offset = 16;
  int32_t return_address = -8;  // This and the next are offsets from that.
  std::optional<int32_t> frame_pointer = -16;
};

// The .eh_frame section of one ELF file, which stays open.
class UnwindTable {
 public:
  // Throws Error.
  explicit UnwindTable(const std::filesystem::path& path);

  const File& file() const { return file_; }
  std::string build_id() const;
  uint64_t address_of(uint64_t file_offset) const;
  const UnwindRule& rule_at(uint64_t address);

 private:
  struct Segment {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
  };

  File file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf_CFI_s, int (*)(Dwarf_CFI_s*)> cfi_;
  std::vector<Segment> segments_;
  std::unordered_map<uint64_t, UnwindRule> rules_;
};

}  // namespace gputap::binary
