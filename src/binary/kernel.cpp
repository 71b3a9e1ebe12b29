#include "binary/kernel.h"

#include "support/json.h"

namespace gputap::binary {

void to_json(nlohmann::json& json, const Parameter& parameter) {
  json = {{"name", parameter.name},
          {"type", parameter.type},
          {"offset", parameter.offset},
          {"size", parameter.size}};
}

void from_json(const nlohmann::json& json, Parameter& parameter) {
  parameter = {json.at("name"), json.at("type"), json.at("offset"), json.at("size")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MemoryUse::Parameter, may_hold_floats, float_size,
                                                holds_addresses, is_only_read)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryUse::Variable, name, may_hold_floats)

void to_json(nlohmann::json& json, const MemoryUse& use) {
  json = {
      {"parameters", use.parameters}, {"variables", use.variables}, {"partial", use.is_partial}};
}

void from_json(const nlohmann::json& json, MemoryUse& use) {
  json.at("parameters").get_to(use.parameters);
  json.at("variables").get_to(use.variables);
  json.at("partial").get_to(use.is_partial);
}

}  // namespace gputap::binary
