#pragma once

#include <string_view>

namespace gputap::model::opencl {

// PoCL runs a kernel as `_pocl_kernel_NAME_workgroup`. Any other function keeps its name.
inline std::string_view kernel_of_function(std::string_view function) {
  constexpr std::string_view prefix = "_pocl_kernel_";
  if (!function.starts_with(prefix)) return function;
  function.remove_prefix(prefix.size());
  return function.substr(0, function.rfind("_workgroup"));
}

}  // namespace gputap::model::opencl
