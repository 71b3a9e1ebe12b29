#include "model/call_role.h"

#include "support/text.h"

namespace gputap::model {

CallRole role_of(const apigen::Description& api, const apigen::Function& function) {
  using Kind = CallRole::Kind;
  const auto is_named = [&](std::initializer_list<const char*> patterns) {
    return std::ranges::any_of(
        patterns, [&](const char* pattern) { return matches(pattern, function.name); });
  };
  if (api.name == "mpi" || is_named({"MPI_*"})) return {Kind::mpi};
  if (api.name != "opencl" && api.name != "cuda" && api.name != "hip") return {};
  // PoCL generates code only when asked for a program's binary, as kernel caches do.
  if (function.builds != apigen::none ||
      is_named({"clCreateProgramWith*", "clGetProgramInfo", "clCreateKernel*", "clReleaseProgram",
                "*ModuleUnload", "*GraphInstantiate*"}))
    return {Kind::build};
  if (function.work == Work::to_device || function.work == Work::to_host ||
      function.work == Work::copy || function.work == Work::map) {
    CallRole role{Kind::transfer, api.name != "opencl" && !is_named({"*Async*"})};
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      if (function.parameters[i].name.starts_with("blocking")) role.blocking = static_cast<int>(i);
    }
    return role;
  }
  if (function.work != Work::none) return {Kind::launch};
  if (is_named({"clFinish", "clWaitForEvents", "*Synchronize*"})) return {Kind::wait};
  if (is_named({"clCreate*Buffer*", "clCreateImage*", "clReleaseMemObject", "*Malloc*", "*Alloc*",
                "*Free*", "*HostRegister", "*HostUnregister", "*MemCreate", "*MemRelease",
                "*MemMap", "*MemUnmap", "*MemSetAccess", "*ArrayCreate", "*ArrayDestroy"}))
    return {Kind::allocation};
  return {};
}

}  // namespace gputap::model
