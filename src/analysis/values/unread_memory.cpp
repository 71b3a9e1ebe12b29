#include "analysis/values/unread_memory.h"

namespace gputap::analysis {

std::vector<UnreadMemory> unread_memory(const model::LaunchData& data) {
  using Kind = wire::Remark::Kind;
  std::vector<UnreadMemory> found;
  for (const model::Remark& remark : data.remarks) {
    const model::Pointer& pointer = *remark.pointer;
    if (remark.kind == Kind::untracked) {
      found.push_back({"the memory that " + pointer.name + " points to",
                       !pointer.is_const || pointer.element.may_hold_pointers});
    } else if (remark.kind == Kind::not_followed) {
      found.push_back({"what the pointers in " + pointer.name + " lead to"});
    } else if (remark.kind != Kind::untyped && remark.kind != Kind::nans) {
      found.push_back({"some of the memory that its arguments lead to"});
    }
  }
  return found;
}

}  // namespace gputap::analysis
