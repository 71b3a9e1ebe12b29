#include "binary/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>

#include <array>

#include "support/error.h"

namespace gputap::binary {
namespace {

// DWARF's numbers for x86-64.
constexpr int rbp = 6;
constexpr int rsp = 7;
constexpr int return_address = 16;

// Nothing unless the register is saved at an offset from the frame's address.
std::optional<int32_t> saved_at(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> storage{};
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, storage.data(), &steps, &count) != 0 || count != 2 ||
      steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst) {
    return std::nullopt;
  }
  return static_cast<int32_t>(steps[1].number);
}

UnwindRule read_rule(Dwarf_Frame* frame, uint64_t address) {
  using Base = UnwindRule::Base;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  const std::optional<int32_t> caller = saved_at(frame, return_address);
  if (!caller || dwarf_frame_cfa(frame, &steps, &count) != 0 || count == 0) return {Base::none};
  // The linker's expression for a PLT entry, which pushes a word at its eleventh byte.
  if (count == 9 && steps[0].atom == DW_OP_breg7)
    return {Base::stack_pointer, address % 16 >= 11 ? 16 : 8, *caller, std::nullopt};
  // A function that realigns its stack has an expression too, and keeps a frame pointer.
  if (count != 1 || steps[0].atom != DW_OP_bregx) return {};
  if (steps[0].number != rsp && steps[0].number != rbp) return {};
  return {steps[0].number == rsp ? Base::stack_pointer : Base::frame_pointer,
          static_cast<int32_t>(steps[0].number2), *caller, saved_at(frame, rbp)};
}

}  // namespace

UnwindTable::UnwindTable(const std::filesystem::path& path)
    : file_(path, O_RDONLY | O_NONBLOCK), elf_(nullptr, elf_end), cfi_(nullptr, dwarf_cfi_end) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file_.descriptor(), ELF_C_READ_MMAP, nullptr));
  size_t count = 0;
  if (!elf_ || elf_getphdrnum(elf_.get(), &count) != 0)
    throw Error("{} is no ELF file", path.string());
  for (size_t i = 0; i < count; ++i) {
    GElf_Phdr header{};
    if (gelf_getphdr(elf_.get(), i, &header) != nullptr && header.p_type == PT_LOAD)
      segments_.push_back({header.p_offset, header.p_filesz, header.p_vaddr});
  }
  cfi_.reset(dwarf_getcfi_elf(elf_.get()));
}

std::string UnwindTable::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &bytes);
  return size > 0 ? std::string(static_cast<const char*>(bytes), size) : "";
}

uint64_t UnwindTable::address_of(uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    if (file_offset - segment.offset < segment.size)
      return segment.address + file_offset - segment.offset;
  }
  return file_offset;
}

const UnwindRule& UnwindTable::rule_at(uint64_t address) {
  const auto [rule, is_new] = rules_.try_emplace(address);
  Dwarf_Frame* frame = nullptr;
  if (is_new && dwarf_cfi_addrframe(cfi_.get(), address, &frame) == 0) {
    rule->second = read_rule(frame, address);
    std::free(frame);
  }
  return rule->second;
}

}  // namespace gputap::binary
