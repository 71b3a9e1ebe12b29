#include "analysis/values/rivals.h"

namespace gputap::analysis {
namespace {

// Device times are fitted to the host's clock, so those of two commands can be this far off.
constexpr int64_t time_error_ns = 300'000;

class RivalSearch : public model::Observer {
 public:
  RivalSearch(model::Playback& playback, const std::vector<std::string>& types,
              const Suspect& suspect)
      : origins_(playback), data_(types), suspect_(suspect) {}

  void on_call(const model::Call& call) override {
    const std::optional<Transfer> transfer = origins_.add(call);
    if (!transfer || call.work.empty() || !ran_beside(call.work[0])) return;
    const Location& target = transfer->target;
    if (target.memory != 0 && target.object == suspect_.array.object &&
        (!target.offset || value_offset() - *target.offset < transfer->size)) {
      found = RivalWork{{0, call.function->name}};
    }
  }

  void on_work(const model::DeviceWork& work) override {
    if (work.launch == 0 || work.launch == suspect_.launch || work.failed() ||
        !may_have_run_beside(work)) {
      return;
    }
    const uint64_t own_start = suspect_.array.offset.value_or(0);
    origins_.for_each_memory(
        work, [&](uint32_t parameter, uint32_t position, const Location& place) {
          const uint64_t start = place.offset.value_or(own_start);
          if (place.object != suspect_.array.object || start < own_start || start > value_offset())
            return;
          const auto pointer = data_.declared(*work.kernel, parameter, position);
          if (pointer != nullptr && pointer->is_const) return;
          const model::LaunchData data = data_.read(work);
          const bool is_examined = (data.is_examined || data.is_whole) &&
                                   std::ranges::count(data.remarks, wire::Remark::Kind::untyped,
                                                      &wire::Remark::kind) == 0;
          bool saw_any = false;
          bool saw_same = false;
          for (const model::Buffer& buffer : data.buffers) {
            if (!buffer.after || buffer.region.memory != place.memory) continue;
            const wire::NonFinite& fresh = buffer.after->fresh;
            const uint64_t own = value_offset() - buffer.region.offset;
            saw_any = saw_any || fresh.count() != 0;
            saw_same = saw_same || fresh.first_nan == own || fresh.first_infinity == own;
          }
          // With such evidence, the two need only have run close enough.
          const bool is_likely =
              work.queue != suspect_.queue && (saw_same || (!is_examined && start > own_start));
          if ((is_likely || ((saw_any || !is_examined) && ran_beside(work))) &&
              (!found || found->is_peer)) {
            found = {{work.launch, work.kernel->name()}, saw_any && start == own_start};
          }
        });
  }

  std::optional<RivalWork> found;

 private:
  uint64_t value_offset() const { return suspect_.array.offset.value_or(0) + suspect_.position; }

  bool ran_beside(const model::DeviceWork& work) const {
    return work.timed && work.end - suspect_.start > time_error_ns &&
           suspect_.end - work.start > time_error_ns;
  }

  // The suspect's outputs were read within its call or, if it outlasted that, as it ended. Its
  // times can be early by as much of the call as passed before the driver queued it.
  bool may_have_run_beside(const model::DeviceWork& work) const {
    constexpr int64_t max_lead_ns = 200'000'000;
    const int64_t lead = std::min(suspect_.call_end - suspect_.call_start, max_lead_ns);
    const int64_t last = std::max(suspect_.call_end, suspect_.end + lead);
    return work.timed && work.end > suspect_.start - time_error_ns && work.start < last;
  }

  Origins origins_;
  model::LaunchDataReader data_;
  Suspect suspect_;
};

}  // namespace

std::optional<RivalWork> find_rival(model::Trace& trace, const trace::ProcessFiles& files,
                                    const std::vector<std::string>& types, const Suspect& suspect) {
  model::Playback playback(trace, files, {});
  RivalSearch search(playback, types, suspect);
  playback.play(search);
  return search.found;
}

}  // namespace gputap::analysis
