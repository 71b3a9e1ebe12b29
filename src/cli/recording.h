// Recording a command, for `run` and `check`.
#pragma once

#include "cli/api_options.h"
#include "cli/verb.h"
#include "record/recorder/recorder.h"

namespace gputap::cli {

struct RecordingOptions {
  std::string output;
  bool quiet = false;
  bool overwrite = false;
  bool live = false;
  std::string sample_rate;
  bool samples_gpu = false;
  wire::Inspection mode = wire::Inspection::none;
  std::vector<std::string> kernels;
  std::string launches;
  std::vector<std::string> types;
  std::string capture_limit;
  bool allows_infinity = false;
  ApiOptions apis;
  trace::Scope scope;
  std::string job;
  // With flags, the command is a launcher that stays untraced, and gputap goes before this word.
  std::optional<std::vector<std::string>> launcher_flags;
  size_t traced_from = 0;
  bool exec = false;
  bool dry_run = false;
  bool verbose = false;
  std::vector<std::string> command;

  enum class Output { commands, shared, ours };
  Output standard_output = Output::commands;  // With `ours`, the command's goes to standard error.

  // Those that both verbs have.
  void add_to(std::vector<Option>& options);
};

Option type_option(std::vector<std::string>& types);

struct Recorded {
  bool has_run = false;
  int status = 0;              // A wait status.
  std::filesystem::path path;  // Empty if there was no room for a trace.
  std::filesystem::path executable;
  record::Outcome outcome;
  bool has_apis = false;
  std::optional<int64_t> rank;  // Set where other ranks record into the same trace.
};

// Throws Error if the options on launches' data do not go together.
void check_inspection(const RecordingOptions& options);

// Says what goes wrong with recording itself. Signals stay blocked afterwards.
Recorded record_command(const RecordingOptions& options);

// Empty if something was recorded.
std::string why_nothing_was_recorded(const Recorded& recorded);

}  // namespace gputap::cli
