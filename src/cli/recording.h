// Recording a command, for `run` and `check`.
#pragma once

#include "cli/verb.h"
#include "record/launch/empty_trace.h"
#include "record/launch/run.h"

namespace gputap::cli {

using record::Recorded;

// The members here are parsed into the request's.
struct RecordingOptions : record::RunRequest {
  std::string sample;
  wire::Inspection mode = wire::Inspection::none;
  std::vector<std::string> kernels;
  std::string launches;
  std::vector<std::string> types;
  std::string capture_limit;
  std::string scan_on;
  bool tensors = false;  // Any inspection implies it.
  bool allows_infinity = false;
  bool keeps_going = false;
  uint32_t checks = wire::Checks::nans;
  bool verbose = false;

  // Those that both verbs have.
  void add_to(std::vector<Option>& options);
};

// Throws Error if the options on launches' data do not go together.
void check_inspection(const RecordingOptions& options);

// Reports failures of the recording itself. Signals stay blocked afterwards.
Recorded record_command(const RecordingOptions& options);

}  // namespace gputap::cli
