// Usage: disassemble ELF. Reads lines "START END", and prints lines "ADDRESS SIZE TEXT".

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/Object/ELFObjectFile.h>

#include <algorithm>
#include <array>
#include <iostream>

namespace {

using llvm::object::ELF64LEObjectFile;

[[noreturn]] void fail(const std::string& cause) {
  std::cerr << cause;
  std::exit(2);
}

template <typename Value>
Value checked(llvm::Expected<Value> result) {
  if (!result) fail(llvm::toString(result.takeError()));
  return std::move(*result);
}

LLVMDisasmContextRef amdgpu_disassembler(const ELF64LEObjectFile& elf) {
  // LLVM's look-up of the name has no answer for a GPU that it does not know.
  const unsigned gpu = elf.getPlatformFlags() & llvm::ELF::EF_AMDGPU_MACH;
  if (gpu < llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX801 ||
      gpu > llvm::ELF::EF_AMDGPU_MACH_AMDGCN_LAST) {
    fail("LLVM " LLVM_VERSION_STRING " cannot disassemble code for its GPU");
  }
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  return LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", elf.tryGetCPUName()->str().c_str(), nullptr, 0,
                             nullptr, nullptr);
}

LLVMDisasmContextRef x86_disassembler() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  return LLVMCreateDisasm("x86_64-linux-gnu", nullptr, 0, nullptr, nullptr);
}

// Returns the size of the instruction, or `unit` if the bytes are none.
size_t print_instruction(LLVMDisasmContextRef disassembler, llvm::StringRef bytes, uint64_t address,
                         size_t unit) {
  std::array<char, 512> buffer{};
  size_t size = LLVMDisasmInstruction(disassembler, const_cast<uint8_t*>(bytes.bytes_begin()),
                                      bytes.size(), address, buffer.data(), buffer.size());
  std::string text = llvm::StringRef(buffer.data()).trim().str();
  if (size == 0 || text.empty()) {
    size = std::min(unit, bytes.size());
    uint32_t word = 0;
    std::memcpy(&word, bytes.data(), size);
    text = (unit == 1 ? ".byte 0x" : ".long 0x") + llvm::utohexstr(word, true, 2 * unit);
  }
  std::ranges::replace_if(text, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  std::cout << address << ' ' << size << ' ' << text << '\n';
  return size;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) fail("usage: disassemble ELF");
  std::ios::sync_with_stdio(false);
  const auto file =
      checked(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(argv[1], false, false)));
  const ELF64LEObjectFile elf = checked(ELF64LEObjectFile::create(*file));
  const unsigned machine = elf.getELFFile().getHeader().e_machine;
  const bool is_gpu = machine == llvm::ELF::EM_AMDGPU;
  if (!is_gpu && machine != llvm::ELF::EM_X86_64) fail("it is neither AMDGPU nor x86-64 code");
  LLVMDisasmContextRef disassembler = is_gpu ? amdgpu_disassembler(elf) : x86_disassembler();

  for (uint64_t address = 0, end = 0; std::cin >> address >> end;) {
    for (const llvm::object::SectionRef section : elf.sections()) {
      if (!section.isText()) continue;
      const llvm::StringRef code = checked(section.getContents());
      while (address < end && address - section.getAddress() < code.size()) {
        address += print_instruction(disassembler, code.substr(address - section.getAddress()),
                                     address, is_gpu ? 4 : 1);
      }
    }
  }
  return 0;
}
