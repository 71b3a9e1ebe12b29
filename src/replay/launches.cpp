#include "replay/launches.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "analysis/processes.h"
#include "analysis/values/inspected_run.h"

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
  const trace::InspectionRequest& request = trace.inspection();
  if (request.mode == wire::Inspection::capture &&
      !(request.kernels.empty() && request.launches.empty())) {
    return Error("{} has no captured launch, as none matches its {}; 'gputap show' lists them",
                 trace.directory().path().string(),
                 request.kernels.empty()
                     ? "--launches"
                     : fmt::format("--kernel {}{}", fmt::join(request.kernels, " or "),
                                   request.launches.empty() ? "" : " and --launches"));
  }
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

// A kernel that lacked part of its state is not at fault for what it did.
void withhold_blame(ReplayedLaunch& launch) {
  if (launch.is_finding() && !launch.uncaptured.empty()) {
    launch.reason =
        fmt::format("the trace lacks {}, and it {}", launch.uncaptured,
                    launch.status == ReplayStatus::crashed ? "crashed without that"
                                                           : "gives other outputs without that");
    launch.status = ReplayStatus::refused;
  }
  if (!launch.has_run()) launch.original = launch.edited = std::nullopt;
}

void add_launch(analysis::Replays& replays, ReplayedLaunch launch) {
  if (launch.status == ReplayStatus::refused || launch.status == ReplayStatus::failed) {
    replays.coverage.add_launches(launch.reason);
  } else if (launch.status == ReplayStatus::ran) {
    replays.coverage.add_launches("it never ended when it was recorded, so it has no outputs");
  } else if (!launch.unexamined.empty()) {
    replays.coverage.add_launches("the trace lacks " + launch.unexamined);
  }
  replays.launches.push_back(std::move(launch));
}

// What --all would have replayed, had the trace held it.
class MissingLaunches : public model::Observer {
 public:
  MissingLaunches(model::Trace& trace, analysis::Coverage& coverage)
      : trace_(trace), coverage_(coverage) {}

  void add(const trace::ProcessFiles& files) {
    model::Playback playback(trace_, files, {.times_only = true});
    playback.play(*this);
    coverage_.add_process(playback);
  }

 private:
  void on_work(const model::DeviceWork& work) override {
    // `check` keeps only the launch that it found.
    if (trace_.inspection().mode != wire::Inspection::capture) return;
    const bool is_chosen = work.kernel != nullptr && selection_.wants(work);
    if (coverage_.admit(work, is_chosen, leaves_out_calls_) && is_chosen &&
        !model::has_data(*work.call))
      coverage_.add_launches("its data is not in the trace");
  }

  model::Trace& trace_;
  analysis::Coverage& coverage_;
  const analysis::Filter filter_{trace_.inspection().kernels, trace_.inspection().launches};
  analysis::Selection selection_{filter_};
  const bool leaves_out_calls_ = analysis::leaves_out_calls(trace_);
};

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
    reader.on_each_call = [&](const model::Call& call) { replayer.add(call); };
    while (const std::optional<model::Launch> launch = reader.next()) {
      ReplayedLaunch result{files.pid, launch->number, launch->kernel->name()};
      const auto stop = [&](ReplayStatus status, const Error& error) {
        result.status = status;
        result.reason = error.what();
        send(result);
      };
      send(result);
      try {
        replayer.replay(reader, *launch, result, [&] { send(result); });
        send(result);
      } catch (const KernelFault& fault) {
        stop(ReplayStatus::crashed, fault);
        _exit(1);  // The device is of no more use to this process.
      } catch (const NotCaptured& error) {
        stop(ReplayStatus::refused, error);
      } catch (const Error& error) {
        stop(ReplayStatus::failed, error);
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
        withhold_blame(*running);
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

analysis::Replays replay_one(model::Trace& trace, const std::vector<trace::ProcessFiles>& processes,
                             std::optional<uint64_t> number, const Request& request) {
  require_contents(trace);
  if (!number) number = only_captured_launch(trace, processes);
  ReplayedLaunch result;
  ProcessReplay{trace, analysis::process_with_launch(trace, processes, *number), request, number}
      .run([&](ReplayedLaunch launch) { result = std::move(launch); });
  if (result.status == ReplayStatus::failed ||
      (result.status == ReplayStatus::refused && result.uncaptured.empty()))
    throw Error("cannot replay launch #{} of {}: {}", *number, trace.directory().path().string(),
                result.reason);
  analysis::Replays replays;
  add_launch(replays, std::move(result));
  return replays;
}

analysis::Replays replay_all(model::Trace& trace, const std::vector<trace::ProcessFiles>& processes,
                             const Request& request, const OnLaunch& on_launch) {
  require_contents(trace);
  analysis::Replays replays;
  for (const trace::ProcessFiles& files : processes) {
    ProcessReplay{trace, files, request}.run([&](ReplayedLaunch launch) {
      on_launch(launch);
      add_launch(replays, std::move(launch));
    });
    MissingLaunches(trace, replays.coverage).add(files);
  }
  replays.coverage.add_command(trace.directory());
  if (replays.launches.empty()) throw nothing_captured(trace);
  return replays;
}

}  // namespace gputap::replay
