#include "analysis/values/suspects.h"

#include <set>

#include "wire/values.h"

namespace gputap::analysis {
namespace {

// As wire::Region names it.
model::Word whole_memory(model::Word handle_or_address, const model::Objects& objects) {
  uint64_t offset = 0;
  if (objects.by_address(handle_or_address, offset) != nullptr) return handle_or_address - offset;
  const model::Object* object = objects.by_handle(handle_or_address);
  return object != nullptr && object->parent != 0 ? object->parent : handle_or_address;
}

bool can_write(const model::DeviceWork& launch, const std::set<model::Word>& memories,
               const model::Objects& objects) {
  for (size_t i = 0; i < launch.kernel->parameters().size(); ++i) {
    if (launch.kernel->parameters()[i].type.name.starts_with("const ")) continue;
    const model::Blob argument{launch.argument(i).bytes};
    for (size_t at = 0; at < argument.count<model::Word>(); ++at) {
      if (memories.contains(whole_memory(argument.at<model::Word>(at), objects))) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<SuspectLaunch> suspects_in(const model::Call& call, const model::Objects& objects,
                                       bool allows_infinity) {
  std::set<model::Word> spoiled;
  trace::for_each_record(call.late, [&](const model::Record& record) {
    if (record.type != wire::snapshot) return;
    const auto snapshot = record.blobs_after(1).next().at<wire::Snapshot>(0);
    if ((allows_infinity ? snapshot.fresh.nans : snapshot.fresh.count()) != 0)
      spoiled.insert(snapshot.region.memory);
  });
  std::vector<SuspectLaunch> suspects;
  for (const model::DeviceWork& work : call.work) {
    if (work.kind == model::Work::kernel && can_write(work, spoiled, objects))
      suspects.push_back({work.launch, work.kernel->name()});
  }
  return suspects;
}

}  // namespace gputap::analysis
