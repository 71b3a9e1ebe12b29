#include "analysis/time/run_figures.h"

#include <cmath>

#include "analysis/time/report.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::analysis {
namespace {

// One kernel's launches differ most by their size, so each size has a distribution of its own.
using Sizes = std::map<uint64_t, Distribution>;
constexpr size_t max_sizes = 256;
// The relative spread that is assumed where there are too few to measure it.
constexpr double kernel_spread = 0.1;
constexpr double call_spread = 0.7;

Distribution& of_size(Sizes& sizes, uint64_t size) {
  return sizes[sizes.size() < max_sizes || sizes.contains(size) ? size : 0];
}

struct Times {
  std::map<std::string, Sizes> kernels;
  std::map<std::string, Sizes> calls;

  static void merge(Sizes& into, const Sizes& from) {
    for (const auto& [size, durations] : from) of_size(into, size).merge(durations);
  }
  void merge(const Times& other) {
    for (const auto& [name, sizes] : other.kernels) merge(kernels[name], sizes);
    for (const auto& [name, sizes] : other.calls) merge(calls[name], sizes);
  }
};

class Timer : public model::Observer {
 public:
  explicit Timer(model::Observer& tally) : tally_(tally) {}

  void on_call(const model::Call& call) override {
    tally_.on_call(call);
    if (call.returned)
      calls_[reinterpret_cast<model::Word>(call.function)].add(call.end - call.start);
  }

  void on_work(const model::DeviceWork& work) override {
    tally_.on_work(work);
    if (work.kind != model::Work::kernel || !work.timed) return;
    const auto [x, y, z] = work.shape.outer;
    of_size(kernels_[work.kernel], (x * 1'000'003 + y) * 1'000'003 + z).add(work.duration());
  }

  void add_to(Times& times) const {
    for (const auto& [function, durations] : calls_)
      times.calls[reinterpret_cast<const apigen::Function*>(function)->name][0].merge(durations);
    for (const auto& [kernel, sizes] : kernels_) Times::merge(times.kernels[kernel->name()], sizes);
  }

 private:
  model::Observer& tally_;
  trace::WordMap<Distribution> calls_;
  std::unordered_map<const model::Kernel*, Sizes> kernels_;
};

// The mean of the middle half of each size, weighted by its count.
void add_typical_time(Figure& figure, const Sizes& sizes, double spread_of_few) {
  constexpr int steps = 10;
  constexpr double deviations_in_middle_half = 1.349;
  // Neighbours share whatever disturbs them, so more than this many tell nothing new.
  constexpr double most_independent = 100;
  double count = 0, total = 0, variance = 0;
  for (const auto& [size, durations] : sizes) {
    const auto weight = static_cast<double>(durations.count());
    double mean = 0;
    for (int i = 0; i < steps; ++i)
      mean += 1.0 * durations.quantile(0.25 + (i + 0.5) / (2 * steps)) / steps;
    double spread =
        (durations.quantile(0.75) - durations.quantile(0.25)) / deviations_in_middle_half;
    if (weight < 5) spread = std::max(spread, spread_of_few * mean);
    count += weight;
    total += weight * mean;
    variance += std::pow(weight * spread, 2) / std::min(weight, most_independent);
  }
  if (total <= 0) return;
  figure.typical_ns = total / count;
  figure.error = std::sqrt(variance) / total;
}

std::vector<std::filesystem::path> traces_of(const std::string& side) {
  std::vector<std::filesystem::path> traces;
  if (!std::filesystem::exists(side) && side.find(',') != std::string::npos) {
    for (const std::string_view path : split(side, ',')) traces.emplace_back(path);
  } else if (std::filesystem::is_directory(side) && !trace::is_trace(side)) {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(side)) {
      if (trace::is_trace(path)) traces.push_back(path);
    }
    std::ranges::sort(traces);
  }
  if (traces.empty()) traces.emplace_back(side);
  return traces;
}

}  // namespace

RunFigures measure_run(model::Trace& trace) {
  const std::vector<trace::ProcessFiles> files = trace.directory().processes();
  std::vector<Times> by_process(files.size());
  const auto play = [&](size_t process, model::Playback& playback, model::Observer& tally) {
    Timer timer(tally);
    playback.play(timer);
    timer.add_to(by_process[process]);
  };
  const Report totals = make_report(trace, files, play, false, false);
  Times times;
  for (Times& own : by_process) times.merge(std::exchange(own, {}));

  RunFigures run{.is_disturbed = totals.is_disturbed()};
  for (const ProcessReport& process : totals.processes)
    run.is_complete = run.is_complete && process.integrity.is_complete();
  for (const auto& [name, kernel] : totals.kernels) {
    run.kernels[name] = {kernel.launches, static_cast<double>(kernel.device_ns.total())};
    add_typical_time(run.kernels[name], times.kernels[name], kernel_spread);
  }
  for (const auto& [name, call] : totals.calls) {
    run.calls[name] = {call.count, static_cast<double>(call.total_ns)};
    add_typical_time(run.calls[name], times.calls[name], call_spread);
  }
  for (const auto& [kind, transfers] : totals.transfers)
    run.bytes[std::string(apigen::work_name(kind))] = transfers.bytes;
  run.busy_ns = sum(totals.devices, &DeviceTime::busy_ns);
  run.idle_ns = sum(totals.devices, &DeviceTime::idle_ns);
  return run;
}

std::vector<RunFigures> measure_runs(const std::string& side, void (*warn)(std::string_view)) {
  std::vector<RunFigures> runs;
  for (const std::filesystem::path& path : traces_of(side)) {
    model::Trace trace(path);
    const RunFigures& run = runs.emplace_back(measure_run(trace));
    if (run.calls.empty())
      throw Error("{} holds no calls, so there is nothing to compare; record it again",
                  path.string());
    if (!run.is_complete)
      warn(fmt::format("{} is incomplete; 'gputap report' says how", path.string()));
    if (run.is_disturbed)
      warn(fmt::format("{} has disturbed times: launches were held up to look at their data",
                       path.string()));
  }
  return runs;
}

}  // namespace gputap::analysis
