#include "analysis/time/repeats.h"

namespace gputap::analysis {

void Repeats::add_build(const model::Call& call, const model::Catalog& catalog) {
  const model::Word digest = catalog.tracker(*call.api).build_digest(call);
  // Each device may need a build of its own.
  if (digest != 0 && !call.failed &&
      ++builds_[digest] > std::max<size_t>(catalog.devices.handle_count(), 1))
    costs_[{Cause::repeated_builds, call.function, call.site}].add(
        {1, call.end - call.start, 0, {call.start, call.end, call.end - call.start}});
}

void Repeats::add_snapshot(const wire::Snapshot& snapshot) {
  const wire::Region& region = snapshot.region;
  const bool has_address = region.kind == wire::Region::Kind::address;
  if (!region.is_argument() || (!has_address && region.size != region.memory_size)) return;
  Contents& known = contents_[region.memory + (has_address ? region.offset : 0)];
  if (snapshot.is_after == 0 && known.uploads.count != 0 && known.digest == snapshot.digest)
    costs_[known.upload].add(known.uploads);
  known = {region, snapshot.digest};
}

void Repeats::add_work(const model::DeviceWork& work) {
  const model::Call& call = *work.call;
  if (work.kind == model::Work::kernel) {
    trace::for_each_record(call.late, [&](const trace::Record& record) {
      if (record.type == wire::snapshot)
        add_snapshot(record.blobs_after(1).next().at<wire::Snapshot>(0));
    });
  }
  if (work.kind != model::Work::to_device || call.function->writes == apigen::none) return;
  const model::Word target = call.word(call.function->writes);
  const auto after = contents_.upper_bound(target);
  if (after == contents_.begin()) return;
  auto& [start, known] = *std::prev(after);
  if (target - start >= (known.region.kind == wire::Region::Kind::address ? known.region.size : 1))
    return;
  known.upload = {Cause::repeated_uploads, call.function, call.site};
  known.uploads.add({1,
                     work.duration(),
                     work.bytes,
                     {call.start, std::max(call.end, work.end), work.duration()}});
}

}  // namespace gputap::analysis
