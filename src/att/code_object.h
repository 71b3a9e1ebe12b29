#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/disassembly/disassembly.h"
#include "binary/symbolizer.h"
#include "model/instruction_profile.h"

namespace gputap::att {

// The functions and source lines of one AMDGPU ELF file.
class CodeObject {
 public:
  struct Function {
    binary::AddressRange range;
    std::string symbol;
  };

  // Throws Error if the file is no AMDGPU code object.
  explicit CodeObject(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  bool has_code_at(uint64_t address) const;
  // The last function that starts at or before the address; it may end before it.
  const Function* function_before(uint64_t address) const;
  const std::vector<model::SourceLine>& source_at(uint64_t address);

 private:
  std::filesystem::path path_;
  std::vector<binary::AddressRange> code_;
  std::vector<Function> functions_;  // By falling address.
  bool has_lines_ = false;
  std::optional<binary::Symbolizer> symbolizer_;
  std::map<uint64_t, std::vector<model::SourceLine>> sources_;  // Every dispatch asks again.
};

}  // namespace gputap::att
