// NaNs that no launch wrote: the host uploaded them, or they lay in uninitialized memory. They are
// a finding once they reach the host.
#pragma once

#include "analysis/values/first_nan.h"

namespace gputap::analysis {

class KeptNans {
 public:
  KeptNans(model::Playback& playback, const Origins& origins, Coverage& coverage)
      : playback_(playback), origins_(origins), coverage_(coverage) {}

  // Replaces what is known of the remark's region.
  void add(const model::DeviceWork& launch, const model::Remark& remark, const std::string& name);
  // Drops what an examined launch overwrote through pointers of another type.
  void add_changes(const model::LaunchData& data);
  // A launch that was not examined may have written anything from `place` on.
  void forget(const Location& place);
  std::optional<NanFinding> follow(const model::Call& call, const Transfer& transfer);
  // One that was left in memory which the host reads with no call.
  std::optional<NanFinding> finish();

 private:
  // The first launch that was given a NaN.
  struct Sighting {
    NanFinding finding;
    std::shared_ptr<const model::Pointer> pointer;
    uint64_t memory_size;
  };
  struct Run {
    uint64_t start;  // In the allocation.
    uint64_t end;
    bool is_dense;
    bool starts_with_nan;
    uint64_t position;  // Of `start`, in the sighting's buffer.
    std::shared_ptr<const Sighting> sighting;
    std::optional<Origin> origin;
    bool is_shared_with_host = false;
    // Bits in an array of another type that starts here or above are no NaN.
    uint64_t others_from = 0;

    Run part(uint64_t from, uint64_t to) const;
    size_t width() const { return size_of(sighting->pointer->element.summed[0].scalar); }
    uint32_t floats() const { return sighting->pointer->element.floats(); }
  };
  using Runs = std::vector<Run>;

  Runs* runs_in(const Location& place);
  Runs read(const Location& place, uint64_t size);
  void erase(const Location& place, uint64_t size);
  void overwrite(const wire::Region& region, uint32_t floats,
                 std::span<const wire::NanRun> unchanged);
  static NanFinding finding_for(const Runs& runs, const Run& first, Origin download);

  model::Playback& playback_;
  const Origins& origins_;
  Coverage& coverage_;
  std::map<uint64_t, Runs> runs_;  // By Location::object, in no order.
};

}  // namespace gputap::analysis
