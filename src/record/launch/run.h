// One recorded run of a command: its trace, its variables, its recorder and the command itself.
#pragma once

#include <sys/wait.h>

#include "record/launch/child_process.h"
#include "record/launch/tracers.h"
#include "record/recorder/daemon.h"
#include "support/error.h"
#include "trace/creation.h"

namespace gputap::record {

struct RunRequest {
  std::vector<std::string> command;
  std::string output;
  bool quiet = false;
  bool overwrite = false;
  bool live = false;
  trace::InspectionRequest inspection;  // A negative capture limit stands for the default.
  int sample_rate = 0;
  bool samples_gpu = false;
  ApiRequest apis;
  trace::Scope scope;
  std::string job;
  // If set, the command is a launcher that stays untraced. `gputap run` with these flags is
  // inserted before the word at `traced_from`.
  std::optional<std::vector<std::string>> launcher_flags;
  size_t traced_from = 0;
  bool exec = false;
  bool dry_run = false;

  enum class Output { commands, shared, ours };
  Output standard_output = Output::commands;  // With `ours`, the command's goes to standard error.
};

struct Recorded {
  int status = 0;              // A wait status.
  std::filesystem::path path;  // Empty if there is no trace, or if each rank names its own.
  std::filesystem::path executable;
  Outcome outcome;
  bool has_apis = false;
  std::optional<int64_t> rank;                  // Set where other ranks record into the same trace.
  std::optional<trace::RunIdentity> shared_as;  // Set where other runs may do so.
  File hold;  // Keeps other runs from replacing the trace while it is read.
};

// The command could not be started.
struct StartError : SystemError {
  explicit StartError(const SystemError& error) : SystemError(error) {}
  int wait_status() const { return W_EXITCODE(code() == ENOENT ? 127 : 126, 0); }  // As in a shell.
};

// Signals are blocked from its construction on, and stay so.
class Run {
 public:
  // Creates the trace, except in a dry run.
  explicit Run(const RunRequest& request);

  const std::vector<std::string>& command() const { return command_; }
  const Variables& variables() const { return variables_; }
  // Empty unless this process runs the recorder.
  const std::filesystem::path& recorder_trace() const { return session_.trace; }

  // Returns the command's pid. With `exec` it does not return.
  pid_t start();
  Recorded wait();

 private:
  trace::Creation creation() const;
  void create_trace(trace::Creation& creation);
  void prepare_launcher(const std::vector<std::string>& flags);
  void prepare_tracing();

  const RunRequest& request_;
  ChildProcess child_;
  Session session_;
  std::filesystem::path executable_;
  std::vector<std::string> command_;
  Variables variables_;
  std::optional<RecorderProcess> recorder_;
  Recorded result_;
};

}  // namespace gputap::record
