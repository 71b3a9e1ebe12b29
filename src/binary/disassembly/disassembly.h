#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace gputap::binary {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

struct DisassembledInstruction {
  uint64_t address = 0;
  uint32_t size = 0;
  std::string text;  // LLVM's syntax; ".long 0x..." or ".byte 0x..." where it is no instruction.
};

// The instructions that start in each range of an AMDGPU or x86-64 ELF file, as far as the range
// lies in an executable section. Each call starts a helper program, which takes a few
// milliseconds, so ask for many ranges at once. Throws Error.
std::vector<DisassembledInstruction> disassemble(const std::filesystem::path& elf,
                                                 std::span<const AddressRange> ranges);

// The text of the instruction that each piece of x86-64 code starts with. Throws Error.
std::vector<std::string> disassemble_x86(std::span<const std::string_view> pieces);

}  // namespace gputap::binary
