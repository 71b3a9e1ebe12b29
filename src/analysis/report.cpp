#include "analysis/report.h"

#include "analysis/tally.h"
#include "support/parallel.h"

namespace gputap::analysis {
namespace {

template <typename Key, typename Value, typename Size>
Table<Key, Value> largest_first(std::map<Key, Value>& totals, Size size) {
  Table<Key, Value> table(std::make_move_iterator(totals.begin()),
                          std::make_move_iterator(totals.end()));
  std::ranges::stable_sort(table, std::greater(),
                           [&](const auto& row) { return std::invoke(size, row.second); });
  return table;
}

}  // namespace

uint64_t Report::lost_events() const {
  uint64_t lost = 0;
  for (const ProcessReport& process : processes) {
    lost += process.integrity.lost_calls + process.integrity.damaged_calls;
  }
  return lost;
}

Report make_report(model::Trace& trace) {
  const std::vector<trace::ProcessFiles> files = trace.directory().processes();
  Report report{trace.directory().manifest()};
  report.processes.resize(files.size());
  Totals totals;
  // Totals are added in order, so that the report is the same every time.
  for_each_in_parallel(files.size(), [&](size_t index, const std::function<void()>& wait_for_turn) {
    model::Playback playback(trace, files[index], {});
    Tally tally(playback);
    playback.play(tally);
    wait_for_turn();
    report.processes[index] = tally.add_to(totals);
  });
  report.span_ns = totals.last_ns > totals.first_ns ? totals.last_ns - totals.first_ns : 0;
  report.calls = largest_first(totals.calls, &CallTotals::total_ns);
  report.kernels = largest_first(totals.kernels, [](const KernelTotals& kernel) {
    return std::pair(kernel.device_ns.total(), kernel.launches);
  });
  report.transfers = largest_first(totals.transfers, &TransferTotals::device_ns);
  report.devices = largest_first(totals.devices, &DeviceTime::busy_ns);
  report.builds = largest_first(totals.builds, &PlaceTotals::total_ns);
  report.failures = largest_first(totals.failures, &PlaceTotals::count);
  report.unreleased = largest_first(totals.unreleased, [](const PlaceTotals& group) {
    return std::pair(group.bytes, group.count);
  });
  return report;
}

}  // namespace gputap::analysis
