#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binary/type.h"

namespace gputap::binary {

struct Parameter {
  std::string name{};  // Empty where unknown: a name is never guessed.
  Type type{};
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct Kernel {
  std::string name{};       // Short, as in "saxpy".
  std::string full_name{};  // With namespaces and template arguments, as in "blas::saxpy<float>".
  std::string symbol{};
  std::vector<std::string> targets{};
  std::optional<uint64_t> host_address{};
  std::optional<uint32_t> registers{};
  std::optional<uint64_t> shared_bytes{};
  std::vector<Parameter> parameters{};
  // Where names could not be found: why, and how to get them. Say each such text once.
  std::string missing_names{};
};

void to_json(nlohmann::json& json, const Parameter& parameter);
void from_json(const nlohmann::json& json, Parameter& parameter);

}  // namespace gputap::binary
