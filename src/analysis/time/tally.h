#pragma once

#include <map>

#include "analysis/time/repeats.h"
#include "analysis/time/report.h"
#include "model/call_role.h"
#include "model/playback.h"

namespace gputap::analysis {

// Totals by name, to which each process adds.
struct Totals {
  std::map<std::string, CallTotals> calls;
  std::map<std::string, KernelTotals> kernels;
  std::map<model::Work, TransferTotals> transfers;
  std::map<std::string, DeviceTime> devices;
  std::map<Place, PlaceTotals> builds;
  std::map<Place, PlaceTotals> failures;
  std::map<Place, PlaceTotals> unreleased;
  Evidence evidence;
  RangeTree ranges;
  uint64_t marks = 0;
  DeviceLoad graphs;
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
};

// Counts one process's calls. It goes by pointers and ids, and names things only at the end.
class Tally final : public model::Observer {
 public:
  Tally(model::Playback& playback, size_t process, bool by_range)
      : playback_(playback), process_(process), by_range_(by_range) {}

  void on_call(const model::Call& call) override;
  void on_marker(const model::Marker& marker) override;
  ProcessReport add_to(Totals& totals);
  IdleSplitter& idle() { return idle_; }

 private:
  struct FunctionTally {
    const apigen::Function* function = nullptr;
    CallTotals totals;
    model::CallRole role;
  };
  struct KernelTally {
    KernelTotals totals;
    InFlight unfinished;
    model::Word unfinished_site = 0;
  };
  struct Where {
    const apigen::Function* function;
    model::Word detail;
    model::Word site;
    auto operator<=>(const Where&) const = default;
  };

  void count_work(const model::Call& call, const model::CallRole& role);
  void count_delay(const model::Call& call, const model::CallRole& role);
  void add_evidence(Evidence& evidence, uint64_t calls);
  void count_rarities(const model::Call& call);
  void add_unreleased(Totals& totals);
  std::string site_text(model::Word site) { return playback_.catalog().sites.find(site).text; }

  model::Playback& playback_;
  size_t process_;
  bool by_range_;
  std::vector<std::vector<FunctionTally>> functions_;  // By API, then function.
  std::unordered_map<const model::Kernel*, KernelTally> kernels_;
  std::map<model::Work, TransferTotals> transfers_;
  std::map<model::Word, DeviceUse> devices_;
  IdleSplitter idle_;
  Repeats repeats_;
  std::map<Where, PlaceTotals> builds_;
  std::map<Where, PlaceTotals> failures_;  // Here `first` holds the error's name.
  std::vector<InFlight> unreturned_;
  RangeTree ranges_;
  uint64_t marks_ = 0;
  DeviceLoad graphs_;
  uint64_t work_count_ = 0;
  uint64_t delay_count_ = 0;
  int64_t first_ns_ = INT64_MAX;
  int64_t last_ns_ = INT64_MIN;
};

}  // namespace gputap::analysis
