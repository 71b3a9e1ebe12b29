#include "binary/type.h"

#include "support/error.h"
#include "support/json.h"

namespace gputap::binary {

NLOHMANN_JSON_SERIALIZE_ENUM(Type::Kind, {{Type::Kind::opaque, "opaque"},
                                          {Type::Kind::signed_integer, "signed"},
                                          {Type::Kind::unsigned_integer, "unsigned"},
                                          {Type::Kind::boolean, "boolean"},
                                          {Type::Kind::floating, "floating"},
                                          {Type::Kind::bfloat16, "bfloat16"},
                                          {Type::Kind::enumeration, "enumeration"},
                                          {Type::Kind::pointer, "pointer"},
                                          {Type::Kind::array, "array"},
                                          {Type::Kind::structure, "structure"}})

namespace {

Type read_type(const nlohmann::json& json, int depth) {
  if (depth > 2 * max_type_depth) throw Error("a type nests deeper than {}", max_type_depth);
  Type type{json.at("kind"), json.at("name"), json.at("size"), json.value("count", uint64_t{0})};
  if (json.contains("element")) type.element.push_back(read_type(json["element"], depth + 1));
  if (json.contains("fields")) {
    for (const auto& field : json["fields"]) {
      type.fields.push_back({field.at(0), field.at(1), read_type(field.at(2), depth + 1)});
    }
  }
  if (json.contains("enumerators")) {
    for (const auto& pair : json["enumerators"]) {
      type.enumerators.push_back({pair.at(0), pair.at(1)});
    }
  }
  type.flags = json.value("flags", false);
  return type;
}

}  // namespace

void to_json(nlohmann::json& json, const Type& type) {
  json = {{"kind", type.kind}, {"name", type.name}, {"size", type.size}};
  if (type.flags) json["flags"] = true;
  if (type.count != 0) json["count"] = type.count;
  if (!type.element.empty()) json["element"] = type.element.front();
  for (const Field& field : type.fields) {
    json["fields"].push_back(nlohmann::json::array({field.name, field.offset, field.type}));
  }
  for (const Enumerator& enumerator : type.enumerators) {
    json["enumerators"].push_back(nlohmann::json::array({enumerator.name, enumerator.value}));
  }
}

void from_json(const nlohmann::json& json, Type& type) { type = read_type(json, 0); }

}  // namespace gputap::binary
