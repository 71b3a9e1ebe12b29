#include "replay/launches.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "analysis/processes.h"

namespace gputap::replay {
namespace {

using analysis::ReplayedLaunch;
using analysis::ReplayStatus;

void require_contents(const model::Trace& trace) {
  if (trace.inspection().mode != wire::Inspection::values) return;
  throw Error("{} has summaries but no contents; record with 'gputap run --capture'",
              trace.directory().path().string());
}

Error nothing_captured(const model::Trace& trace) {
  return Error("{} has no captured launch; record with 'gputap run --capture'",
               trace.directory().path().string());
}

bool was_captured(const model::Call& call) { return model::has_data(call) && !call.failed; }

uint64_t only_captured_launch(model::Trace& trace,
                              const std::vector<trace::ProcessFiles>& processes) {
  std::vector<uint64_t> numbers;
  for (const trace::ProcessFiles& files : processes) {
    model::LaunchReader reader(trace, files, {});
    reader.wants = [&](const model::Call& call, const model::DeviceWork& work) {
      if (was_captured(call)) numbers.push_back(work.launch);
      return numbers.size() > 1;
    };
    reader.next();
  }
  if (numbers.empty()) throw nothing_captured(trace);
  if (numbers.size() > 1) {
    throw Error(
        "name a launch with --launch N, such as {} or {}, or give --all; 'gputap show' numbers "
        "them",
        numbers[0], numbers[1]);
  }
  return numbers[0];
}

// Replays one launch of a process, or all. After a crash it goes on in a new child.
struct ProcessReplay {
  model::Trace& trace;
  trace::ProcessFiles files;
  const Request& request;
  std::optional<uint64_t> only{};
  size_t done = 0;

  // Sends each launch before it runs, so that a crash is blamed on it, and again with its result.
  void run_in_child(const OnLaunch& send) const {
    model::LaunchReader reader(trace, files, request.types);
    size_t seen = 0;
    reader.wants = [&](const model::Call& call, const model::DeviceWork& work) {
      return (only ? work.launch == *only : was_captured(call)) && seen++ >= done;
    };
    Replayer replayer(request);
    while (const std::optional<model::Launch> launch = reader.next()) {
      const auto just = [&](ReplayStatus status, const char* reason) {
        return ReplayedLaunch{files.pid, launch->number, launch->kernel->name(), status, reason};
      };
      ReplayedLaunch result = just(ReplayStatus::started, "");
      send(result);
      try {
        replayer.replay(reader, *launch, result);
        send(result);
      } catch (const KernelFault& fault) {
        send(just(ReplayStatus::crashed, fault.what()));
        _exit(1);  // The device is of no more use to this process.
      } catch (const Error& error) {
        send(just(ReplayStatus::refused, error.what()));
      }
      if (only) return;
    }
  }

  void run(const OnLaunch& on_launch) {
    for (bool goes_on = true; goes_on;) {
      std::optional<ReplayedLaunch> running;
      const size_t done_before = done;
      const OnLaunch receive = [&](ReplayedLaunch launch) {
        running = std::move(launch);
        if (running->status == ReplayStatus::started) return;
        ++done;
        on_launch(*std::exchange(running, {}));
      };
      const int status = run_isolated([&](const OnLaunch& send) { run_in_child(send); }, receive);
      if (running) {
        running->status = ReplayStatus::crashed;
        running->reason =
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the driver ended its process";
        receive(*running);
      }
      if (status != 0 && done == done_before)
        throw Error("the replay of {} stopped", trace.directory().path().string());
      goes_on = status != 0 && !only;
    }
  }
};

}  // namespace

ReplayedLaunch replay_one(model::Trace& trace, const std::vector<trace::ProcessFiles>& processes,
                          std::optional<uint64_t> number, const Request& request) {
  require_contents(trace);
  if (!number) number = only_captured_launch(trace, processes);
  ReplayedLaunch result;
  ProcessReplay{trace, analysis::process_with_launch(trace, processes, *number), request, number}
      .run([&](ReplayedLaunch launch) { result = std::move(launch); });
  if (result.status == ReplayStatus::refused)
    throw Error("cannot replay launch #{} of {}: {}", *number, trace.directory().path().string(),
                result.reason);
  return result;
}

std::vector<ReplayedLaunch> replay_all(model::Trace& trace,
                                       const std::vector<trace::ProcessFiles>& processes,
                                       const Request& request, const OnLaunch& on_launch) {
  require_contents(trace);
  std::vector<ReplayedLaunch> results;
  for (const trace::ProcessFiles& files : processes) {
    ProcessReplay{trace, files, request}.run(
        [&](ReplayedLaunch launch) { on_launch(results.emplace_back(std::move(launch))); });
  }
  if (results.empty()) throw nothing_captured(trace);
  return results;
}

}  // namespace gputap::replay
