#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace gputap::binary {

struct Field;

struct Enumerator {
  std::string name;
  int64_t value = 0;
};

// How to read the bytes of a value, whether it came from a header, DWARF or a mangled name.
struct Type {
  enum class Kind {
    opaque,  // Only the size, and perhaps the name, is known.
    signed_integer,
    unsigned_integer,
    boolean,
    floating,  // IEEE 754, in 2, 4 or 8 bytes. In one byte, the name tells the format.
    bfloat16,
    enumeration,
    pointer,
    array,  // OpenCL vectors too; a float3 has count 3 and size 16.
    structure,
  };

  Kind kind = Kind::opaque;
  std::string name{};  // With typedefs resolved, as in "const float*".
  uint64_t size = 0;
  uint64_t count = 0;
  std::vector<Type> element{};  // An array's element or a pointer's target, where known.
  std::vector<Field> fields;    // With an initializer, clang would need Field to be complete here.
  std::vector<Enumerator> enumerators{};
  bool flags = false;  // The enumerators are bits, to be combined.
};

struct Field {
  std::string name;
  uint64_t offset = 0;
  Type type;
};

// Types nest no deeper than this; what lies below is opaque.
inline constexpr int max_type_depth = 32;

void to_json(nlohmann::json& json, const Type& type);
void from_json(const nlohmann::json& json, Type& type);

}  // namespace gputap::binary
