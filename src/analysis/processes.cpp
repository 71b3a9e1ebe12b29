#include "analysis/processes.h"

#include <set>

#include "model/launch_reader.h"
#include "model/operator_reader.h"
#include "support/error.h"
#include "trace/process_text.h"

namespace gputap::analysis {
namespace {

// Those without data, and those with.
using ProcessesByData = std::array<std::vector<trace::ProcessFiles>, 2>;

trace::ProcessFiles only_process(const model::Trace& trace, const ProcessesByData& by_data,
                                 std::string_view kind, uint64_t number) {
  const std::vector<trace::ProcessFiles>& found = by_data[by_data[1].empty() ? 0 : 1];
  const std::string path = trace.directory().path();
  const bool is_launch = kind == "launch";
  if (found.empty()) {
    throw Error("{} has no {} #{}; 'gputap show' lists its {}{}", path, kind, number, kind,
                is_launch ? "es" : "s");
  }
  if (found.size() > 1) {
    throw Error("{} processes in {} have {} {} #{}; choose one, as in --process {}", found.size(),
                path, is_launch ? "a" : "an", kind, number, found[0].pid);
  }
  return found[0];
}

}  // namespace

std::vector<trace::ProcessFiles> chosen_processes(const model::Trace& trace,
                                                  const std::vector<std::string>& pids,
                                                  const std::string& ranks) {
  const std::string path = trace.directory().path();
  std::vector<trace::ProcessFiles> processes = trace.directory().processes();
  const auto pid_text = [](const trace::ProcessFiles& files) { return std::to_string(files.pid); };
  for (const std::string& pid : pids) {
    if (std::ranges::count(processes, pid, pid_text) == 0)
      throw Error("{} has no process {}; 'gputap report' lists them", path, pid);
  }
  std::erase_if(processes, [&](const trace::ProcessFiles& files) {
    return !pids.empty() && std::ranges::count(pids, pid_text(files)) == 0;
  });
  if (ranks.empty()) return processes;
  const auto wanted = parse_ranks(ranks);
  std::erase_if(processes, [&](const trace::ProcessFiles& files) {
    const int64_t rank = trace::ProcessReader(files).info().rank.value_or(-1);
    return std::ranges::none_of(wanted, [&](const auto& range) { return range.holds(rank); });
  });
  if (processes.empty())
    throw Error("no process in {} matches '--ranks {}'; 'gputap report' lists them", path, ranks);
  return processes;
}

trace::ProcessFiles process_with_launch(model::Trace& trace,
                                        const std::vector<trace::ProcessFiles>& processes,
                                        uint64_t number) {
  ProcessesByData by_data;
  for (const trace::ProcessFiles& files : processes) {
    model::LaunchReader reader(trace, files, {});
    reader.wants = [&](const model::Call& call, const model::DeviceWork& work) {
      if (work.launch == number) by_data[model::has_data(call) ? 1 : 0].push_back(files);
      return work.launch == number;
    };
    reader.next();
  }
  return only_process(trace, by_data, "launch", number);
}

trace::ProcessFiles process_with_operator(model::Trace& trace,
                                          const std::vector<trace::ProcessFiles>& processes,
                                          uint64_t number) {
  ProcessesByData by_data;
  for (const trace::ProcessFiles& files : processes) {
    model::OperatorReader reader(trace, files, model::has_number(number));
    if (const auto op = reader.next()) by_data[op->results.empty() ? 0 : 1].push_back(files);
  }
  return only_process(trace, by_data, "operator", number);
}

void TracePart::play_each(const std::function<bool(model::Playback&)>& play,
                          const std::function<void(std::string_view)>& warn) const {
  std::set<std::string> said;
  const auto warn_once = [&](const std::string& message) {
    if (said.insert(message).second) warn(message);
  };
  bool has_found = false;
  for (const trace::ProcessFiles& files : processes) {
    model::Playback playback(trace, files, {});
    has_found |= play(playback);
    std::ranges::for_each(problems(playback.info(), playback.integrity()), warn);
    std::ranges::for_each(playback.catalog().notices, warn_once);
    std::ranges::for_each(playback.catalog().compiled_kernels.advice(), warn_once);
  }
  if (!has_found)
    warn(processes.empty() ? "the trace holds no calls" : "no call or launch matches");
}

}  // namespace gputap::analysis
