#include "cli/recording.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "analysis/filter.h"
#include "cli/live_listing.h"
#include "model/elements.h"
#include "record/command.h"
#include "record/daemon.h"
#include "record/environment.h"
#include "record/executable.h"
#include "record/perf_events.h"
#include "support/error.h"
#include "support/text.h"
#include "wire/samples.h"
#include "wire/session.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t usual_capture_limit = int64_t{32} << 30;

// By default half of what is free, so that the program has room for its own files.
int64_t capture_limit(const RecordingOptions& options) {
  if (!options.capture_limit.empty()) {
    const std::optional<uint64_t> size = parse_size(options.capture_limit);
    if (!size)
      throw Error("cannot read '--capture-limit {}'; give a size such as 500M or 20G",
                  options.capture_limit);
    return *size;
  }
  fs::path place = fs::absolute(options.output.empty() ? "." : options.output);
  while (!fs::exists(place)) place = place.parent_path();
  return std::min<int64_t>(usual_capture_limit, fs::space(place).available / 2);
}

trace::InspectionRequest inspection_request(const RecordingOptions& options) {
  if (options.mode == wire::Inspection::none) {
    if (options.kernels.empty() && options.launches.empty() && options.types.empty() &&
        options.capture_limit.empty())
      return {};
    throw Error(
        "--kernel, --launches, --type and --capture-limit go with --values or --capture; to list "
        "some launches, use them with 'gputap show'");
  }
  trace::InspectionRequest request{options.mode,  options.kernels,         {},
                                   options.types, options.allows_infinity, capture_limit(options)};
  for (const analysis::Range& range : analysis::parse_ranges(options.launches, "--launches")) {
    request.launches.emplace_back(range.first, range.last);
  }
  if (const size_t most = wire::InspectionSettings().ranges.size();
      request.launches.size() > most) {
    throw Error("--launches takes at most {} ranges; join some", most);
  }
  const model::TypeChoices readable(request.types);
  return request;
}

// Zero for none, which is also where sampling is forbidden.
int sample_rate(const std::string& text) {
  constexpr int usual_rate = 249, highest_rate = 10'000;
  if (text.empty() || text == "false") return 0;
  const int rate = text == "true" ? usual_rate : parse_number<int>(text).value_or(0);
  if (rate < 1 || rate > highest_rate)
    throw Error("cannot read '--sample={}'; give samples a second, from 1 to {}", text,
                highest_rate);
  try {
    const record::PerfEvents trial(getpid(), 1'000'000'000);
    return rate;
  } catch (const Error& error) {
    notify(error.what());
    return 0;
  }
}

// Empty if the disk is full, in which case the command is still worth running.
fs::path create_trace(const RecordingOptions& options, const record::Session& session) {
  const trace::Manifest manifest{session.key.substr(0, wire::session_id_length), options.command,
                                 static_cast<int64_t>(wire::clock_ns(CLOCK_REALTIME)),
                                 record::relevant_variables(), session.inspection};
  try {
    if (options.output.empty())
      return trace::create_fresh_trace(fs::path(options.command[0]).filename(), manifest);
    trace::create_trace(options.output, manifest, options.overwrite);
    return options.output;
  } catch (const SystemError& error) {
    if (!error.is_lack_of_space()) throw Error("{}; choose another place with -o", error.what());
    notify(fmt::format("{}; the command runs unrecorded", error.what()));
    return {};
  }
}

Recorded cannot_run(const SystemError& error) {
  notify(error.what());
  return {.status = W_EXITCODE(error.code() == ENOENT ? 127 : 126, 0)};  // As a shell has it.
}

// The toolkit's stub has the driver's name, but fails every call.
bool has_nvidia_driver() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* get_version = driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr;
  int version = 0;
  return get_version != nullptr && reinterpret_cast<int (*)(int*)>(get_version)(&version) == 0;
}

// It is the driver that starts the recording of CUDA, so calls that never reach it leave no sign.
std::string why_no_call_was_seen(const Recorded& recorded) {
  const char* injection = std::getenv("CUDA_INJECTION64_PATH");
  std::string obstacle;
  if (!has_nvidia_driver()) {
    obstacle = "the NVIDIA driver (libcuda.so.1) is missing";
  } else if (!fs::exists(library_directory() / "apis/cuda.api")) {
    obstacle = "gputap was built without the CUDA toolkit";
  } else if (injection != nullptr && *injection != '\0' &&
             injection != record::injected_library()) {
    obstacle = "CUDA_INJECTION64_PATH names another tool";
  }
  if (!obstacle.empty() && record::is_built_for_cuda(recorded.executable))
    return fmt::format("{} uses CUDA, but {}", printable(recorded.executable.native()), obstacle);
  return fmt::format("the command never called a GPU API{}{}",
                     recorded.has_apis ? " or a library given to --api" : "",
                     obstacle.empty() ? "" : ", unless it tried CUDA: " + obstacle);
}

}  // namespace

Option type_option(std::vector<std::string>& types) {
  return {"--type", "[[KERNEL:]ARGUMENT=]TYPE",
          "The elements of a buffer, or of all whose type is unknown", &types};
}

void RecordingOptions::add_to(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"-o,--output", "DIR",
        "The trace to make; by default PROGRAM.gputap, numbered if that exists", &output},
       {"--overwrite", "", "Replace the trace that -o names", &overwrite},
       {"-k,--kernel", "PATTERN", "Look at the data of these kernels only", &kernels},
       {"-l,--launches", "RANGE",
        "Of these launches only, as in 10-20; with --kernel, that kernel's own", &launches},
       type_option(types),
       {"--capture-limit", "SIZE",
        "Store no more contents than this; by default 32G, or half of the free space",
        &capture_limit}});
}

Recorded record_command(const RecordingOptions& options) {
  record::Session session{record::new_session_key(), {}, options.live, inspection_request(options)};
  session.sample_rate = sample_rate(options.sample_rate);
  record::Command command;
  Recorded recorded;
  try {
    recorded.executable = record::find_executable(options.command[0]);
  } catch (const SystemError& error) {
    return cannot_run(error);
  }
  const Tracers tracers(options.apis, recorded.executable, options.quiet);
  recorded.has_apis = !tracers.libraries().empty();
  std::optional<record::RecorderProcess> recorder;
  record::Variables variables;
  if (recorded.path = create_trace(options, session); !recorded.path.empty()) {
    session.trace = fs::absolute(recorded.path);
    tracers.describe_in(recorded.path);
    variables = record::tracing_variables(session, tracers.libraries());
    if (session.sample_rate != 0)
      variables[wire::sample_variable] = std::to_string(session.sample_rate);
    if (options.samples_gpu) variables[wire::sample_gpu_variable] = "1";
    recorder.emplace(session);
  }
  // Starting the command leaves our own standard output at /dev/null.
  using Output = RecordingOptions::Output;
  const File kept(
      options.standard_output != Output::commands ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1);
  if (options.standard_output == Output::ours) dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    command.start(recorded.executable, options.command, variables);
  } catch (const SystemError& error) {
    return cannot_run(error);
  }
  if (kept) dup2(kept.descriptor(), STDOUT_FILENO);

  std::optional<LiveListing> live;
  if (options.live && recorder) live.emplace(recorded.path, command.pid());
  recorded.status = command.wait();
  recorded.has_run = true;
  if (!recorder) return recorded;
  const std::optional<record::Outcome> outcome = recorder->finish();
  live.reset();
  trace::mark_wait_status(recorded.path, command.pid(), recorded.status);
  if (!outcome)
    notify("the recorder was killed; the trace holds what came before, and counts what it lost");
  recorded.outcome = outcome.value_or(record::Outcome{});
  if (recorded.outcome.failure[0] != '\0') notify(recorded.outcome.failure.data());
  return recorded;
}

std::string why_nothing_was_recorded(const Recorded& recorded) {
  // A process that cannot reach our recorder has had one of its own.
  if (recorded.outcome.processes != 0 || !trace::Directory(recorded.path).processes().empty())
    return "";
  const std::string obstacle = record::why_untraceable(recorded.executable);
  return "nothing was recorded: " +
         (obstacle.empty() ? why_no_call_was_seen(recorded)
                           : printable(recorded.executable.native()) + ' ' + obstacle);
}

}  // namespace gputap::cli
