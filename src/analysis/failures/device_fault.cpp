#include "analysis/failures/device_fault.h"

#include <set>

#include "analysis/failures/pending_work.h"
#include "model/value_text.h"

namespace gputap::analysis {
namespace {

// A driver may end a command that faulted, but gives it no times.
bool has_ended_well(const model::DeviceWork& work) {
  const auto is_timed_graph = [](const model::DeviceWork& other) {
    return other.kind == model::Work::graph && other.timed;
  };
  if (work.timed || work.kernel == nullptr) return work.ended;
  return work.ended && std::ranges::any_of(work.call->work, is_timed_graph);
}

bool has_succeeded(const model::DeviceWork& work) {
  return has_ended_well(work) || (work.kernel != nullptr && (work.late_fact(wire::examined) ||
                                                             work.late_fact(wire::inspected)));
}

bool was_seen_to_fault(const model::DeviceWork& work) {
  const std::optional<model::Record> skip = work.late_fact(wire::skipped);
  return work.kernel != nullptr && skip && wire::Skip{skip->word(2)} == wire::Skip::fault;
}

class FaultSearch final : model::Observer {
 public:
  FaultSearch(model::Trace& trace, const trace::ProcessFiles& files)
      : playback_(trace, files, {.times_only = true}) {
    const trace::InspectionRequest& request = trace.inspection();
    awaits_each_ = request.mode != wire::Inspection::none && request.kernels.empty() &&
                   request.launches.empty();
    stops_at_finding_ = request.mode == wire::Inspection::check;
    playback_.follow_order();
  }

  std::optional<DeviceFault> run() {
    playback_.play(*this);
    if (suspects_.empty() && is_fault_signal_ && playback_.integrity().is_whole()) {
      suspects_ = pending_.launches();
      std::erase_if(suspects_,
                    [&](const Launch& each) { return unstarted_.contains(each.number); });
      fault_.signal = playback_.integrity().signal;
    }
    if (suspects_.empty()) return std::nullopt;
    constexpr size_t most_kept = 1000;
    fault_.process = playback_.info();
    fault_.suspect_count = suspects_.size();
    suspects_.resize(std::min(suspects_.size(), most_kept));
    for (const Launch& each : suspects_) {
      fault_.suspects.push_back(
          {each.number, each.kernel->name(), playback_.site(each.site).text,
           each.call_site != each.site ? playback_.site(each.call_site).text : "",
           each.op != nullptr ? each.op->name : ""});
    }
    return fault_;
  }

 private:
  using Launch = PendingWork::Launch;

  void on_call(const model::Call& call) override {
    if (suspects_.empty()) follow(call);
    if (!model::reports_fault(call)) return;
    if (suspects_.empty()) suspects_ = pending_.launches();
    if (suspects_.empty()) add_launches_of(call);  // Launches have been made to block.
    if (suspects_.empty()) return;
    fault_ = {call.function->name, playback_.site(call.site).text,
              model::error_text(playback_, call)};
    playback_.pause();
  }

  void follow(const model::Call& call) {
    const auto seen = std::ranges::find_if(call.work, was_seen_to_fault);
    if (seen != call.work.end()) {
      // The device was sound, and this queue empty, just before the launch.
      pending_.finish(playback_.ordering().order().after);
      suspects_ = pending_.launches();
      return suspects_.push_back(PendingWork::launch_of(*seen));
    }
    // Beside a user event no launch is waited for, and one without buffers is examined at once.
    const PendingWork::Finished is_over =
        pending_.has_unset_event() ? has_ended_well : has_succeeded;
    pending_.add_call(call, is_over);
    bool is_after_suspect = false;
    for (const model::DeviceWork& work : call.work) {
      if (work.kernel == nullptr) continue;
      if (stops_at_finding_ && work.late_fact(wire::inspected)) awaits_each_ = false;
      if (is_over(work)) continue;
      if (const model::Adapter* adapter = model::adapter_for(call.api->name))
        is_fault_signal_ |= std::ranges::count(adapter->fault_signals, signal_) != 0;
      if (is_after_suspect && !work.late_fact(wire::skipped)) unstarted_.insert(work.launch);
      is_after_suspect |= awaits_each_ && !call.returned && !work.late_fact(wire::skipped);
    }
  }

  void add_launches_of(const model::Call& call) {
    for (const model::DeviceWork& work : call.work) {
      if (work.kernel != nullptr && !has_succeeded(work))
        suspects_.push_back(PendingWork::launch_of(work));
    }
  }

  model::Playback playback_;
  PendingWork pending_{playback_};
  int signal_ = playback_.integrity().signal;
  bool is_fault_signal_ = false;
  bool awaits_each_;  // Even a graph's kernels are launched one by one.
  bool stops_at_finding_;
  std::set<uint64_t> unstarted_;
  std::vector<Launch> suspects_;
  DeviceFault fault_;
};

}  // namespace

bool may_have_device_fault(const model::Playback& playback) {
  const auto may_raise = [&](const model::Adapter& adapter) {
    return std::ranges::count(adapter.fault_signals, playback.integrity().signal) != 0;
  };
  return playback.may_have_faulted() ||
         (playback.has_work_in_flight() && std::ranges::any_of(model::adapters(), may_raise));
}

std::optional<DeviceFault> find_device_fault(model::Trace& trace,
                                             const trace::ProcessFiles& files) {
  return FaultSearch(trace, files).run();
}

}  // namespace gputap::analysis
