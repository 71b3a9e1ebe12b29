#include "binary/disassembly/disassembly.h"

#include <sstream>

#include "support/error.h"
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

}  // namespace gputap::binary
