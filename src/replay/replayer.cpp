#include "replay/replayer.h"

#include <chrono>

#include "replay/staging.h"
#include "support/error.h"

namespace gputap::replay {
namespace {

using Clock = std::chrono::steady_clock;

// Six is the fewest that give a 95% interval.
constexpr size_t fewest_runs = 6;
constexpr size_t most_runs = 400;
constexpr auto timing_budget = std::chrono::milliseconds(500);

Verdict judge(Staging& staging, Program& program, const analysis::Tolerance& tolerance) {
  Verdict verdict;
  staging.run(program);
  staging.for_each_output(program, [&](const Staging::Output& output) {
    if (output.actual == output.expected) return;
    verdict.is_identical = false;
    trace::Contents actual(output.actual);
    trace::Contents expected(output.expected);
    const model::Element& element = output.buffer.pointer->element;
    analysis::Differences differences =
        analysis::compare({element, actual}, {element, expected}, tolerance);
    // An element's pointers and unions are no numbers, and must not go unseen for that.
    if (differences.count == 0 && tolerance.is_exact() && element.may_hold_pointers) {
      differences =
          analysis::compare({model::Element(), actual}, {model::Element(), expected}, tolerance);
    }
    if (differences.count != 0)
      verdict.differences.emplace_back(output.buffer.pointer->name, differences);
  });
  return verdict;
}

// The two take turns, and turns at going first, so that drift in the machine falls on both alike.
void time_runs(Staging& staging, Program& original, Program* edited, Result& result) {
  std::array<std::vector<double>, 2> times;
  std::vector<double> ratios;
  const Clock::time_point start = Clock::now();
  for (size_t& runs = result.runs;
       runs < fewest_runs || (runs < most_runs && Clock::now() - start < timing_budget); ++runs) {
    for (const size_t turn : {runs % 2, 1 - runs % 2}) {
      Program* program = turn == 0 ? &original : edited;
      if (program != nullptr) times[turn].push_back(std::max<int64_t>(staging.run(*program), 1));
    }
    if (edited != nullptr) ratios.push_back(times[0].back() / times[1].back());
  }
  result.original.ns = median_interval(times[0]);
  if (edited == nullptr) return;
  result.edited->ns = median_interval(times[1]);
  result.speedup = median_interval(ratios);
}

}  // namespace

Interval median_interval(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t count = samples.size();
  // The most samples that can be left out at each end, by the binomial distribution.
  size_t outside = 0;
  double chance = std::pow(0.5, count);
  for (double tail = chance; (tail += chance *= 1.0 * (count - outside) / (outside + 1)) <= 0.025;)
    ++outside;
  return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[outside],
          samples[count - 1 - outside]};
}

Result Replayer::replay(model::LaunchReader& reader, const model::Launch& launch) {
  if (launch.failed) throw Error("it failed when it was recorded, so it never ran");
  model::require_data(launch);
  const std::string recorded = reader.playback().catalog().devices[launch.device];
  std::unique_ptr<Backend>& backend = backends_[launch.api->name + ' ' + recorded];
  if (backend == nullptr) backend = open_backend(launch.api->name, {request_.device, recorded});

  Staging staging(*backend, reader, launch);
  const std::unique_ptr<Program> edited =
      request_.source.empty() ? nullptr : backend->load(launch, request_.source);
  const std::unique_ptr<Program> original = backend->load(launch, {});
  Result result{backend->device_name(), launch.data.is_whole};
  // A launch that never ended has probably crashed, and would again before its fix was tried.
  const bool runs_original = result.has_expected || edited == nullptr;
  if (runs_original) result.original = judge(staging, *original, request_.tolerance);
  if (edited != nullptr) result.edited = judge(staging, *edited, request_.tolerance);
  if (request_.times && runs_original) time_runs(staging, *original, edited.get(), result);
  return result;
}

}  // namespace gputap::replay
