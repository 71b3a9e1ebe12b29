#include <algorithm>

#include "binary/opencl/source.h"

namespace gputap::binary {
namespace {

using enum Type::Kind;

std::optional<Type> scalar_type(std::string_view name) {
  static const Type scalars[] = {{signed_integer, "char", 1},  {unsigned_integer, "uchar", 1},
                                 {signed_integer, "short", 2}, {unsigned_integer, "ushort", 2},
                                 {signed_integer, "int", 4},   {unsigned_integer, "uint", 4},
                                 {signed_integer, "long", 8},  {unsigned_integer, "ulong", 8},
                                 {floating, "half", 2},        {floating, "float", 4},
                                 {floating, "double", 8},      {boolean, "bool", 1},
                                 {opaque, "void", 0},          {opaque, "sampler_t", 8},
                                 {opaque, "queue_t", 8}};
  const auto found = std::ranges::find(scalars, name, &Type::name);
  if (found != std::end(scalars)) return *found;
  for (const std::string_view image : {"image1d_", "image2d_", "image3d_"}) {
    if (name.starts_with(image) && name.ends_with("_t")) return Type{opaque, std::string(name), 8};
  }
  return std::nullopt;
}

std::optional<Type> value_type(const std::string& name) {
  for (const uint64_t count : {16, 2, 3, 4, 8}) {
    const std::string digits = std::to_string(count);
    if (!name.ends_with(digits)) continue;
    const std::optional<Type> element = scalar_type(name.substr(0, name.size() - digits.size()));
    if (!element || element->kind == opaque) return std::nullopt;
    return Type{array, name, element->size * (count == 3 ? 4 : count), count, {*element}};
  }
  return scalar_type(name);
}

}  // namespace

std::optional<Type> opencl_builtin_type(std::string_view name) {
  const auto trim = [&] {
    name = name.substr(0, name.find_last_not_of(std::string_view(" \0", 2)) + 1);
  };
  int stars = 0;
  for (trim(); name.ends_with('*') && stars < max_type_depth; trim(), ++stars) {
    name.remove_suffix(1);
  }
  std::string plain(name == "unsigned" ? "uint" : name);
  if (plain.starts_with("unsigned ")) plain.replace(0, plain.find(' ') + 1, "u");
  if (plain.starts_with("signed ")) plain.erase(0, plain.find(' ') + 1);
  std::optional<Type> type = value_type(plain);
  for (; type && stars > 0; --stars) type = Type{pointer, type->name + "*", 8, 0, {*type}};
  return type;
}

}  // namespace gputap::binary
