#include "cli/launch_argument.h"

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {

void LaunchOptions::add_to(std::vector<Option>& options) {
  options.push_back(
      {"-l,--launch", "N", "The launch, by the number that 'gputap show' gives it", &launch});
  options.push_back({"-p,--process,--pid", "PID", "Its process, if there are several", &process});
}

uint64_t LaunchOptions::number() const {
  if (launch.empty()) throw Error("name a launch with --launch N; 'gputap show' numbers them");
  const auto number =
      parse_number<uint64_t>(std::string_view(launch).substr(launch.starts_with('#') ? 1 : 0));
  if (number.value_or(0) == 0)
    throw Error("cannot read '--launch {}'; launches count from 1", launch);
  return *number;
}

trace::ProcessFiles LaunchOptions::find_process(model::Trace& trace) const {
  const uint64_t wanted = number();
  std::array<std::vector<trace::ProcessFiles>, 2> by_data;
  for (const trace::ProcessFiles& files : chosen_processes(
           trace, process.empty() ? std::vector<std::string>() : std::vector{process})) {
    model::LaunchReader reader(trace, files, {});
    reader.wants = [&](const model::Call& call, const model::DeviceWork& work) {
      if (work.launch == wanted) by_data[model::has_data(call) ? 1 : 0].push_back(files);
      return work.launch == wanted;
    };
    reader.next();
  }
  const std::vector<trace::ProcessFiles>& found = by_data[by_data[1].empty() ? 0 : 1];
  const std::string path = trace.directory().path();
  if (found.empty())
    throw Error("{} has no launch #{}; 'gputap show' lists its launches", path, wanted);
  if (found.size() > 1) {
    throw Error("{} processes in {} have a launch #{}; choose one, as in --process {}",
                found.size(), path, wanted, found[0].pid);
  }
  return found[0];
}

std::vector<trace::ProcessFiles> chosen_processes(const model::Trace& trace,
                                                  const std::vector<std::string>& pids) {
  std::vector<trace::ProcessFiles> processes = trace.directory().processes();
  const auto pid_text = [](const trace::ProcessFiles& files) { return std::to_string(files.pid); };
  for (const std::string& pid : pids) {
    if (std::ranges::count(processes, pid, pid_text) > 0) continue;
    throw Error("{} has no process {}; 'gputap report' lists them",
                trace.directory().path().string(), pid);
  }
  std::erase_if(processes, [&](const trace::ProcessFiles& files) {
    return !pids.empty() && std::ranges::count(pids, pid_text(files)) == 0;
  });
  return processes;
}

}  // namespace gputap::cli
