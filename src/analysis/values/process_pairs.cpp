#include "analysis/values/process_pairs.h"

#include <algorithm>

#include "analysis/values/launch_queue.h"

namespace gputap::analysis {
namespace {

// Programs use RANK for other things too.
bool is_plain_run(const InspectedRun& run) {
  const std::optional<trace::Manifest>& manifest = run.trace.directory().manifest();
  return run.processes.size() == 1 && manifest && manifest->job.empty();
}

bool may_be_partners(const InspectedProcess& a, const InspectedProcess& b, bool by_rank) {
  return (!by_rank || !a.info.rank || !b.info.rank || a.info.rank == b.info.rank) &&
         (a.operators.shares_a_kind(b.operators) ||
          std::ranges::any_of(a.counts,
                              [&](const auto& row) { return b.counts.contains(row.first); }));
}

size_t differing_words(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  // Python's workers differ only in descriptors, which say nothing of their work.
  const auto is_worker = [](const std::vector<std::string>& command) {
    return !command.empty() && command.back() == "--multiprocessing-fork";
  };
  if (is_worker(a) && is_worker(b)) return 0;
  size_t count = std::max(a.size(), b.size());
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) count -= a[i] == b[i] ? 1 : 0;
  return count;
}

// What a process launched, by kernel name.
struct LaunchSums {
  int64_t count = 0;
  uint64_t fingerprint = 0;
  InputSketch inputs;
};
using ProcessSketch = std::map<std::string, LaunchSums>;

ProcessSketch sketch_of(const InspectedRun& run, const InspectedProcess& process) {
  // Enough to tell workers apart, and from before a fault has spread.
  constexpr int64_t launches_of_a_kernel = 64, launches_read_in_full = 4;
  ProcessSketch sketch;
  if (process.counts.empty()) return sketch;
  LaunchQueue queue(run, process, {});
  while (queue.peek(0) != nullptr) {
    const LaunchQueue::Entry entry = queue.take();
    LaunchSums& sums = sketch[entry.kernel.first];
    sums.fingerprint += entry.fingerprint;
    if (++sums.count <= launches_of_a_kernel)
      sums.inputs.add(
          {*entry.launch, sums.count <= launches_read_in_full ? &queue.reader() : nullptr});
  }
  return sketch;
}

// More than any likeness of inputs makes up for.
constexpr double missing_kernel = 1000;

double sketch_distance(const ProcessSketch& a, const ProcessSketch& b) {
  double sum = missing_kernel * static_cast<double>(a.size() + b.size());
  for (const auto& [name, ours] : a) {
    const auto found = b.find(name);
    if (found == b.end()) continue;
    const LaunchSums& theirs = found->second;
    sum -= 2 * missing_kernel;
    if (ours.count == theirs.count && ours.fingerprint == theirs.fingerprint) continue;
    // The sketches may be equal where the inputs are not.
    constexpr double not_identical = 1e-9;
    sum += not_identical + 1.0 * std::abs(ours.count - theirs.count) / (ours.count + theirs.count) +
           ours.inputs.distance(theirs.inputs, [](size_t i) { return i; }, {}).sum;
  }
  return sum;
}

struct ProcessPair {
  bool ranks_differ = false;  // One has none.
  size_t words = 0;
  double launches = 0;
  std::array<size_t, 2> indices{};

  auto operator<=>(const ProcessPair&) const = default;
};

}  // namespace

std::vector<std::optional<size_t>> pair_processes(const InspectedRun& first,
                                                  const InspectedRun& second) {
  const std::array runs{&first, &second};
  std::vector<ProcessPair> pairs;
  std::array<std::map<size_t, size_t>, 2> choices;  // How many each process has.
  for (size_t i = 0; i < first.processes.size(); ++i) {
    for (size_t j = 0; j < second.processes.size(); ++j) {
      const InspectedProcess &a = first.processes[i], &b = second.processes[j];
      if (!may_be_partners(a, b, !is_plain_run(first) || !is_plain_run(second))) continue;
      pairs.push_back(
          {a.info.rank != b.info.rank, differing_words(a.info.command, b.info.command), 0, {i, j}});
      ++choices[0][i];
      ++choices[1][j];
    }
  }
  std::array<std::map<size_t, ProcessSketch>, 2> sketches;
  const auto sketch = [&](size_t side, size_t index) -> const ProcessSketch& {
    const auto [entry, is_new] = sketches[side].try_emplace(index);
    if (is_new) entry->second = sketch_of(*runs[side], runs[side]->processes[index]);
    return entry->second;
  };
  for (ProcessPair& pair : pairs) {
    const auto [i, j] = pair.indices;
    if (choices[0][i] == 1 && choices[1][j] == 1) continue;
    pair.launches = sketch_distance(sketch(0, i), sketch(1, j));
    if (first.compares_operators)
      pair.launches +=
          first.processes[i].operators.distance(second.processes[j].operators, missing_kernel);
  }
  std::ranges::sort(pairs);
  std::vector<std::optional<size_t>> partners(first.processes.size());
  std::set<size_t> taken;
  for (const ProcessPair& pair : pairs) {
    const auto [i, j] = pair.indices;
    if (!partners[i] && taken.insert(j).second) partners[i] = j;
  }
  return partners;
}

}  // namespace gputap::analysis
