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

}  // namespace gputap::binary
