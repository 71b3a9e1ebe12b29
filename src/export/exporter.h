// What the formats that hold calls, device work and markers have in common.
#pragma once

#include <memory>

#include "analysis/filter.h"
#include "export/output_stream.h"
#include "model/playback.h"

namespace gputap::exporting {

using ChosenWork = std::span<const model::DeviceWork* const>;

// Takes the events of one process after another. Each comes once it has ended.
class Exporter {
 public:
  virtual ~Exporter() = default;
  virtual void begin_process(model::Playback& playback) = 0;
  // `work` is what is chosen of the call's, and comes next.
  virtual void call(const model::Call& call, ChosenWork work) = 0;
  virtual void work(const model::DeviceWork& work) = 0;
  // Never the beginning of a range.
  virtual void marker(const model::Marker& marker) = 0;
  virtual bool takes_allocations() const { return false; }
  // With no end, it was never freed.
  virtual void allocation(const model::Allocation& /*allocation*/, std::optional<int64_t> /*end*/) {
  }
  virtual void operation(const model::Operator& op) = 0;
  virtual void end_process() {}
  virtual void finish() = 0;
};

// `first_ns` is no later than any event. Viewers drop negative times, which hosts' clocks can give.
std::unique_ptr<Exporter> chrome_exporter(OutputStream& out, int64_t first_ns);
std::unique_ptr<Exporter> perfetto_exporter(OutputStream& out, int64_t first_ns);
std::unique_ptr<Exporter> csv_exporter(OutputStream& out);
std::unique_ptr<Exporter> sqlite_exporter(const model::Trace& trace,
                                          const std::filesystem::path& file,
                                          const std::vector<std::string>& types);

struct Exported {
  uint64_t calls_read = 0;
  uint64_t events = 0;  // The rest is of what was exported.
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
};

// Plays a process to its end, and exports what the filter chooses. Chosen device work brings along
// the call that asked for it. `totals` is kept up to date, and `on_progress` called now and then.
void export_process(model::Playback& playback, const analysis::Filter& filter, Exporter& exporter,
                    Exported& totals, const std::function<void()>& on_progress);

}  // namespace gputap::exporting
