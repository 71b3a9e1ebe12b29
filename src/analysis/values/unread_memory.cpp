#include "analysis/values/unread_memory.h"

#include <fmt/core.h>

namespace gputap::analysis {

std::vector<UnreadMemory> unread_memory(const model::LaunchData& data) {
  using Kind = wire::Remark::Kind;
  std::vector<UnreadMemory> found;
  for (const model::Remark& remark : data.remarks) {
    const model::Pointer& pointer = *remark.pointer;
    if (remark.kind == Kind::untracked && remark.region.kind == wire::Region::Kind::variable) {
      found.push_back({.name = "the variables of its module", .is_variables = true});
    } else if (remark.kind == Kind::untracked) {
      found.push_back({"the memory that " + pointer.name + " points to",
                       !pointer.is_const || pointer.element.may_hold_pointers});
    } else if (remark.kind == Kind::not_followed || remark.kind == Kind::holds_untracked) {
      found.push_back({"what the pointers in " + pointer.name + " lead to"});
    } else if (remark.kind != Kind::untyped && remark.kind != Kind::nans &&
               remark.kind != Kind::unchanged) {
      found.push_back({"some of the memory that its arguments lead to"});
    }
  }
  return found;
}

std::vector<std::string> unreadable_outputs(const model::DeviceWork& launch,
                                            const TextureObjects& surfaces, bool only_floats) {
  std::vector<std::string> reasons =
      surfaces.used_by(*launch.kernel, [&](size_t i) { return launch.argument(i).bytes; });
  for (const auto& [name, may_hold_floats] : launch.kernel->memory_use().variables) {
    if (may_hold_floats || !only_floats) reasons.push_back("its program's global variable " + name);
  }
  for (std::string& reason : reasons)
    reason = fmt::format("{} can write {}, which is not read",
                         model::short_name(launch.kernel->name()), reason);
  return reasons;
}

}  // namespace gputap::analysis
