#include "cli/recording.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "analysis/filter.h"
#include "model/elements.h"
#include "present/live_listing.h"
#include "record/launch/command.h"
#include "record/launch/environment.h"
#include "record/launch/executable.h"
#include "record/launch/job.h"
#include "record/launch/secrets.h"
#include "record/recorder/daemon.h"
#include "record/recorder/gate.h"
#include "record/sampler/perf_events.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/creation.h"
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
  trace::InspectionRequest request{options.mode,
                                   options.kernels,
                                   analysis::parse_ranges(options.launches, "--launches"),
                                   options.types,
                                   options.allows_infinity,
                                   capture_limit(options)};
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

// The command as it is to be started, and where it records.
struct Launch {
  std::vector<std::string> command;
  record::Variables variables;
  fs::path trace;  // Empty if there is none, or the ranks name their own.
};

// Empty if the disk is full, in which case the command is still worth running.
fs::path create_trace(const RecordingOptions& options, trace::Creation& creation) {
  fs::path output = record::expand_path(options.output);
  try {
    if (output.empty()) {
      return trace::create_fresh_trace(fs::path(options.command[options.traced_from]).filename(),
                                       creation);
    }
    trace::create_trace(output, creation);
    return output;
  } catch (const SystemError& error) {
    if (!error.is_lack_of_space()) throw Error("{}; choose another place with -o", error.what());
    notify(fmt::format("{}; the command runs unrecorded", error.what()));
    return {};
  }
}

trace::Creation creation_for(const RecordingOptions& options, const record::Session& session) {
  const std::string id = session.key.substr(0, wire::session_id_length);
  trace::Creation creation{
      {id, record::without_secrets(options.command, record::own_environment()),
       static_cast<int64_t>(wire::clock_ns(CLOCK_REALTIME)), record::relevant_variables(),
       session.inspection, options.scope, options.job},
      std::nullopt,
      options.overwrite,
      options.dry_run};
  if (!options.job.empty()) return creation;
  creation.manifest.job = options.launcher_flags ? id : record::own_job();
  if (!options.launcher_flags) creation.rank = session.rank;
  return creation;
}

// The trace is made here, so that a refusal comes once and before the job starts.
Launch through_launcher(const RecordingOptions& options, const std::vector<std::string>& flags,
                        trace::Creation creation) {
  Launch launch{options.command};
  std::string output = options.output;
  if (!record::has_placeholders(output)) {
    launch.trace = create_trace(options, creation);
    if (launch.trace.empty()) return launch;
    output = fs::absolute(launch.trace);
  }
  std::vector<std::string> words{program_path(),       "run", "-q", "-o", output, "--job",
                                 creation.manifest.job};
  words.insert(words.end(), flags.begin(), flags.end());
  words.emplace_back("--");
  launch.command.insert(launch.command.begin() + options.traced_from, words.begin(), words.end());
  return launch;
}

Launch traced(const RecordingOptions& options, const Tracers& tracers, record::Session& session) {
  Launch launch{options.command};
  const bool would_stay_empty = session.rank && !options.scope.has_rank(*session.rank) &&
                                options.output.find("%rank%") != std::string::npos;
  if (would_stay_empty) return launch;
  trace::Creation creation = creation_for(options, session);
  launch.trace = create_trace(options, creation);
  if (launch.trace.empty()) return launch;
  session.trace = fs::absolute(launch.trace);
  record::tie_key_to_trace(session.key, creation.manifest);
  launch.variables = record::tracing_variables(session, tracers.libraries());
  if (session.sample_rate != 0)
    launch.variables[wire::sample_variable] = std::to_string(session.sample_rate);
  if (options.samples_gpu) launch.variables[wire::sample_gpu_variable] = "1";
  if (options.dry_run) return launch;
  tracers.describe_in(launch.trace);
  if (!options.exec) session.gate = record::make_gate(launch.trace, creation.manifest);
  return launch;
}

void print_for_shell(const Launch& launch, std::FILE* stream) {
  std::string text;
  for (const auto& [name, value] : launch.variables)
    text += fmt::format("{}={} \\\n", name, shell_text({value}));
  fmt::print(stream, "{}{}\n", text, shell_text(launch.command));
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

void check_inspection(const RecordingOptions& options) { inspection_request(options); }

Recorded record_command(const RecordingOptions& options) {
  record::Session session{record::new_session_key(),
                          {},
                          options.live,
                          inspection_request(options),
                          options.launcher_flags ? 0 : sample_rate(options.sample_rate),
                          options.scope,
                          record::rank_in(record::own_environment())};
  record::Command command;
  Recorded recorded;
  fs::path executable;
  try {
    executable = record::find_executable(options.command[0]);
  } catch (const SystemError& error) {
    // A dry run is also for a look at what another machine would start.
    if (!options.dry_run) return cannot_run(error);
  }
  Launch launch;
  if (options.launcher_flags) {
    launch = through_launcher(options, *options.launcher_flags, creation_for(options, session));
    if (options.traced_from == 0) executable = record::find_executable(launch.command[0]);
    recorded.executable = options.command[options.traced_from];
  } else {
    const Tracers tracers(options.apis, executable, options.quiet);
    launch = traced(options, tracers, session);
    recorded.executable = executable;
    if (record::has_peers()) recorded.rank = session.rank;
  }
  if (options.dry_run || options.verbose)
    print_for_shell(launch, options.dry_run ? stdout : stderr);
  if (options.dry_run) return {};
  if (options.exec) {
    return cannot_run(
        {"run", executable, command.exec(executable, launch.command, launch.variables)});
  }
  recorded.path = launch.trace;
  recorded.has_apis = !options.apis.apis.empty();
  std::optional<record::RecorderProcess> recorder;
  if (!session.trace.empty()) recorder.emplace(session);
  // Starting the command leaves our own standard output at /dev/null.
  using Output = RecordingOptions::Output;
  const File kept(
      options.standard_output != Output::commands ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1);
  if (options.standard_output == Output::ours) dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    command.start(executable, launch.command, launch.variables);
  } catch (const SystemError& error) {
    return cannot_run(error);
  }
  if (kept) dup2(kept.descriptor(), STDOUT_FILENO);

  std::optional<present::LiveListing> live;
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
  if (recorded.outcome.processes != 0) return "";
  const trace::Directory directory(recorded.path);
  if (!directory.processes().empty()) return "";
  if (directory.manifest() && !directory.manifest()->scope.ranks.empty())
    return "nothing was recorded: no rank that --ranks chooses called a GPU API";
  const std::string obstacle = record::why_untraceable(recorded.executable);
  return "nothing was recorded: " +
         (obstacle.empty() ? why_no_call_was_seen(recorded)
                           : printable(recorded.executable.native()) + ' ' + obstacle);
}

}  // namespace gputap::cli
