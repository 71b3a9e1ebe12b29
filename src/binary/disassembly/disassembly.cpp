#include "binary/disassembly/disassembly.h"

#include <elf.h>

#include <array>
#include <sstream>

#include "support/error.h"
#include "support/file.h"
#include "support/subprocess.h"

namespace gputap::binary {

std::vector<DisassembledInstruction> disassemble(const std::filesystem::path& elf,
                                                 std::span<const AddressRange> ranges) {
  std::string request;
  for (const AddressRange& range : ranges)
    request += fmt::format("{} {}\n", range.start, range.end);
  std::istringstream reply(run_helper("disassemble", {elf.string()}, request));
  std::vector<DisassembledInstruction> instructions;
  DisassembledInstruction next;
  while (std::getline(reply >> next.address >> next.size >> std::ws, next.text)) {
    instructions.push_back(next);
  }
  return instructions;
}

// The helper reads ELF files, so the pieces are given the least one that it accepts.
std::vector<std::string> disassemble_x86(std::span<const std::string_view> pieces) {
  constexpr size_t stride = 16;
  struct {
    Elf64_Ehdr file;
    std::array<Elf64_Shdr, 2> sections;
  } head{};
  head.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_EXEC,
               .e_machine = EM_X86_64,
               .e_shoff = sizeof head.file,
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = 2};
  head.sections[1] = {.sh_type = SHT_PROGBITS,
                      .sh_flags = SHF_EXECINSTR,
                      .sh_offset = sizeof head,
                      .sh_size = pieces.size() * stride};
  std::string bytes(reinterpret_cast<const char*>(&head), sizeof head);
  bytes.resize(sizeof head + pieces.size() * stride);
  std::vector<AddressRange> ranges;
  for (size_t i = 0; i < pieces.size(); ++i) {
    pieces[i].copy(&bytes[sizeof head + i * stride], stride);
    ranges.push_back({i * stride, i * stride + 1});
  }
  const TemporaryDirectory folder;
  write_file(folder.path() / "code", bytes);
  std::vector<std::string> texts(pieces.size());
  for (DisassembledInstruction& instruction : disassemble(folder.path() / "code", ranges))
    texts.at(instruction.address / stride) = std::move(instruction.text);
  return texts;
}

}  // namespace gputap::binary
