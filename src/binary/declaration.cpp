#include "binary/declaration.h"

#include <fmt/core.h>

#include <algorithm>

namespace gputap::binary {
namespace {

bool same_size(const Parameter& declared, const Parameter& actual) {
  return declared.type.size == 0 || declared.type.size == actual.size;
}

}  // namespace

bool fits(const std::vector<Parameter>& declared, const Kernel& kernel) {
  return std::ranges::equal(declared, kernel.parameters, same_size);
}

void take_names(Kernel& kernel, const std::vector<Parameter>& declared) {
  if (declared.size() != kernel.parameters.size()) return;
  for (size_t i = 0, first = 0; i < declared.size(); ++i) {
    const std::string& name = declared[i].name;
    if (name != declared[first].name) first = i;
    if (name.empty() || !kernel.parameters[i].name.empty()) continue;
    const bool in_pack = first != i || (i + 1 < declared.size() && declared[i + 1].name == name);
    kernel.parameters[i].name = in_pack ? fmt::format("{}[{}]", name, i - first) : name;
  }
}

void take_types(Kernel& kernel, const std::vector<Parameter>& declared) {
  if (declared.size() != kernel.parameters.size()) return;
  for (size_t i = 0; i < declared.size(); ++i) {
    Parameter& parameter = kernel.parameters[i];
    const Type& type = declared[i].type;
    if (!same_size(declared[i], parameter)) continue;
    if (type.kind != Type::Kind::opaque) {
      parameter.type = type;
    } else if (!type.name.empty()) {
      parameter.type.name = type.name;
    }
    parameter.type.size = parameter.size;
  }
}

}  // namespace gputap::binary
