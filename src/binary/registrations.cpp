#include "binary/registrations.h"

#include <cstring>
#include <optional>
#include <set>

#include "binary/bytes.h"
#include "binary/range_map.h"

namespace gputap::binary {
namespace {

// "mov r8d, -1", or with -Os "or r8d, -1": every registration passes -1 as its fifth argument.
constexpr std::string_view anchors[] = {"\x41\xB8\xFF\xFF\xFF\xFF", "\x41\x83\xC8\xFF"};
// The other arguments are set this close to it.
constexpr size_t reach = 128;
constexpr int rcx = 1, rdx = 2, rsi = 6;

struct AddressLoad {
  int destination;
  uint64_t address;
};

class Scanner {
 public:
  explicit Scanner(const ElfImage& host) : fixed_(host.header().e_type == ET_EXEC) {
    for (const ElfImage::Section& section : host.sections()) {
      if ((section.sh_flags & SHF_ALLOC) != 0 && (section.sh_flags & SHF_TLS) == 0) {
        sections_.add(section.sh_addr, section.sh_addr + section.sh_size, &section);
      }
      if (section.sh_type == SHT_RELA && section.name == ".rela.dyn") add_slots(host, section);
    }
    sections_.sort();
  }

  // The device symbol and host address that are passed along with the anchor at `at`.
  std::optional<std::pair<std::string_view, uint64_t>> call_around(const ElfImage::Section& code,
                                                                   size_t at) {
    size_t start = at, end = at;
    while (start > 0 && at - start < reach && !is_call(code, start)) --start;
    while (end - at < reach && !is_call(code, end)) ++end;
    std::set<std::string_view> names;
    std::set<uint64_t> addresses;
    for (; start < end; ++start) {
      const std::optional<AddressLoad> operand = load_at(code, start);
      const ElfImage::Section* section = operand ? section_at(operand->address) : nullptr;
      if (section == nullptr) continue;
      if (section->name == ".rodata" && operand->destination != rsi) {
        names.insert(string_at(section->bytes, operand->address - section->sh_addr));
      } else if (operand->destination == rsi || (section->sh_flags & SHF_EXECINSTR) != 0) {
        addresses.insert(operand->address);
      }
    }
    if (names.size() != 1 || addresses.size() != 1) return std::nullopt;
    return std::pair(*names.begin(), *addresses.begin());
  }

 private:
  // A shared library takes the address of a symbol that it exports from such a slot.
  void add_slots(const ElfImage& host, const ElfImage::Section& table) {
    const std::string_view symbols = host.section_bytes(".dynsym");
    for (size_t at = 0; at < table.bytes.size(); at += sizeof(Elf64_Rela)) {
      const auto entry = load<Elf64_Rela>(table.bytes, at);
      if (ELF64_R_TYPE(entry.r_info) != R_X86_64_GLOB_DAT) continue;
      slots_[entry.r_offset] =
          load<Elf64_Sym>(symbols, ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym)).st_value;
    }
  }

  const ElfImage::Section* section_at(uint64_t address) {
    const ElfImage::Section* const* found = sections_.find(address);
    return found != nullptr ? *found : nullptr;
  }

  // The target of an instruction of `length` bytes that ends in a displacement.
  static uint64_t target(const ElfImage::Section& code, size_t at, size_t length) {
    return code.sh_addr + at + length + load<int32_t>(code.bytes, at + length - 4);
  }

  bool is_call(const ElfImage::Section& code, size_t at) {
    if (at + 6 > code.bytes.size()) return true;
    const std::string_view bytes = code.bytes.substr(at);
    if (bytes.starts_with("\xFF\x15")) return slots_.contains(target(code, at, 6));
    if (bytes[0] != '\xE8' && bytes[0] != '\xE9') return false;
    const ElfImage::Section* section = section_at(target(code, at, 5));
    return section != nullptr && (section->sh_flags & SHF_EXECINSTR) != 0;
  }

  std::optional<AddressLoad> load_at(const ElfImage::Section& code, size_t at) const {
    if (at + 7 > code.bytes.size()) return std::nullopt;
    const auto* bytes = reinterpret_cast<const uint8_t*>(&code.bytes[at]);
    const int moved = bytes[0] - 0xB8;  // mov REGISTER, ADDRESS
    if (fixed_ && (moved == rcx || moved == rdx || moved == rsi)) {
      return AddressLoad{moved, load<uint32_t>(code.bytes, at + 1)};
    }
    const bool relative = (bytes[0] == 0x48 || bytes[0] == 0x4C) && (bytes[2] & 0xC7) == 0x05;
    if (!relative) return std::nullopt;
    const int destination = (bytes[2] >> 3) + (bytes[0] == 0x4C ? 8 : 0);
    const uint64_t address = target(code, at, 7);
    if (bytes[1] == 0x8D) return AddressLoad{destination, address};  // lea REGISTER, [rip + N]
    const auto slot = slots_.find(address);                          // mov REGISTER, [rip + N]
    if (bytes[1] != 0x8B || slot == slots_.end()) return std::nullopt;
    return AddressLoad{destination, slot->second};
  }

  bool fixed_;
  RangeMap<const ElfImage::Section*> sections_;
  std::unordered_map<uint64_t, uint64_t> slots_;
};

}  // namespace

Registrations registered_kernels(const ElfImage& host) {
  const ElfImage::Section* code = host.section(".text");
  if (code == nullptr || host.header().e_machine != EM_X86_64) return {};
  Registrations kernels;
  Scanner scanner(host);
  for (const std::string_view anchor : anchors) {
    if (!kernels.empty()) break;
    for (size_t at = 0; (at = find_fast(code->bytes, anchor, at)) != code->bytes.size(); ++at) {
      const auto call = scanner.call_around(*code, at);
      if (call && std::ranges::count(kernels[call->first], call->second) == 0) {
        kernels[call->first].push_back(call->second);
      }
    }
  }
  return kernels;
}

}  // namespace gputap::binary
