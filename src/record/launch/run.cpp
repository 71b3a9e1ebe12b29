#include "record/launch/run.h"

#include <fcntl.h>

#include "record/launch/executable.h"
#include "record/launch/secrets.h"
#include "record/sampler/perf_events.h"
#include "trace/in_use.h"
#include "wire/samples.h"
#include "wire/session.h"

namespace gputap::record {
namespace {

namespace fs = std::filesystem;

// At most half of the free space, so that the program has room for its own files.
int64_t default_capture_limit(const std::string& output) {
  fs::path place = fs::absolute(output.empty() ? "." : output);
  while (!fs::exists(place)) place = place.parent_path();
  return std::min<int64_t>(int64_t{32} << 30, fs::space(place).available / 2);
}

bool may_sample() try {
  const PerfEvents trial(getpid(), 1'000'000'000, false);
  return true;
} catch (const Error& error) {
  notify(error.what());
  return false;
}

}  // namespace

Run::Run(const RunRequest& request)
    : request_(request),
      session_{.key = new_session_key(),
               .live = request.live,
               .inspection = request.inspection,
               .scope = request.scope,
               .rank = rank_in(own_environment())},
      command_(request.command) {
  if (session_.inspection.capture_limit < 0)
    session_.inspection.capture_limit = default_capture_limit(request.output);
  try {
    executable_ = find_executable(command_[0]);
  } catch (const SystemError& error) {
    // A dry run may show what another machine would start.
    if (!request.dry_run) throw StartError(error);
  }
  result_.has_apis = !request.apis.apis.empty();
  request.launcher_flags ? prepare_launcher(*request.launcher_flags) : prepare_tracing();
}

trace::Creation Run::creation() const {
  const std::string id = session_.id();
  trace::Creation creation{
      {id, without_secrets(request_.command, own_environment()),
       static_cast<int64_t>(wire::clock_ns(CLOCK_REALTIME)), relevant_variables(),
       session_.inspection, request_.scope, request_.job},
      std::nullopt,
      request_.overwrite,
      request_.dry_run};
  if (!request_.job.empty()) return creation;
  creation.manifest.job = request_.launcher_flags ? id : own_job();
  if (!request_.launcher_flags) creation.rank = session_.rank;
  creation.job_is_unique = has_scheduler();
  return creation;
}

// On a full disk the command is still worth running, so the path then stays empty.
void Run::create_trace(trace::Creation& creation) {
  const fs::path output = expand_path(request_.output);
  try {
    if (!output.empty()) trace::create_trace(output, creation);
    const fs::path program = request_.command[request_.traced_from];
    result_.path =
        output.empty() ? trace::create_fresh_trace(program.filename(), creation) : output;
    result_.hold = std::move(creation.hold);
  } catch (const SystemError& error) {
    if (!error.is_lack_of_space()) throw Error("{}; choose another place with -o", error.what());
    notify(fmt::format("{}; the command runs unrecorded", error.what()));
  }
}

// The trace is created here, so that a refusal comes once and before the job starts.
void Run::prepare_launcher(const std::vector<std::string>& flags) {
  result_.executable = command_[request_.traced_from];
  trace::Creation job = creation();
  std::string output = request_.output;
  if (!has_placeholders(output)) {
    create_trace(job);
    if (result_.path.empty()) return;
    output = fs::absolute(result_.path);
  }
  std::vector<std::string> words{program_path(), "run",           "-q", "-o", output,
                                 "--job",        job.manifest.job};
  words.insert(words.end(), flags.begin(), flags.end());
  words.emplace_back("--");
  command_.insert(command_.begin() + request_.traced_from, words.begin(), words.end());
  if (request_.traced_from == 0) executable_ = program_path();
}

void Run::prepare_tracing() {
  result_.executable = executable_;
  if (has_peers()) result_.rank = session_.rank;
  if (request_.sample_rate != 0 && may_sample()) session_.sample_rate = request_.sample_rate;
  const Tracers tracers(request_.apis, executable_, request_.quiet);
  const bool would_stay_empty = session_.rank && !request_.scope.has_rank(*session_.rank) &&
                                request_.output.find("%rank%") != std::string::npos;
  if (would_stay_empty) return;
  trace::Creation own = creation();
  create_trace(own);
  if (result_.path.empty()) return;
  session_.trace = fs::absolute(result_.path);
  tie_key_to_trace(session_.key, own.manifest);
  variables_ = tracing_variables(session_, tracers.libraries());
  if (session_.sample_rate != 0)
    variables_[wire::sample_variable] = std::to_string(session_.sample_rate);
  if (request_.samples_gpu) variables_[wire::sample_gpu_variable] = "1";
  if (request_.dry_run) return;
  tracers.describe_in(session_.trace);
  if (!own.manifest.job.empty()) result_.shared_as = {session_.id()};
  if (varies_within_job(request_.output)) session_.roster().mark_as_part();
  if (!request_.exec) session_.gate = make_gate(session_.trace, own.manifest);
}

pid_t Run::start() {
  if (request_.exec) {
    if (!result_.path.empty()) trace::hold_across_exec(result_.path);
    throw StartError({"run", executable_, child_.exec(executable_, command_, variables_)});
  }
  if (!session_.trace.empty()) {
    session_.roster().add_command();
    recorder_.emplace(session_);
  }
  // Starting the command points our own standard output at /dev/null.
  using Output = RunRequest::Output;
  const File kept(
      request_.standard_output != Output::commands ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1);
  if (request_.standard_output == Output::ours) dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    child_.start(executable_, command_, variables_);
  } catch (const SystemError& error) {
    throw StartError(error);
  }
  if (kept) dup2(kept.descriptor(), STDOUT_FILENO);
  return child_.pid();
}

Recorded Run::wait() {
  result_.status = child_.wait();
  if (!recorder_) return std::move(result_);
  const std::optional<Outcome> outcome = recorder_->finish();
  // A rank that called no GPU API is not missing.
  if (result_.rank && outcome && outcome->processes == 0)
    session_.roster().add_rank(*result_.rank, ranks_to_expect(own_environment()));
  if (result_.shared_as) result_.shared_as->command = child_.pid();
  trace::mark_wait_status(result_.path, child_.pid(), result_.status);
  if (!outcome)
    notify("the recorder was killed; the trace holds what came before, and counts what it lost");
  result_.outcome = outcome.value_or(Outcome{});
  return std::move(result_);
}

}  // namespace gputap::record
