#pragma once

#include <filesystem>

#include "cli/verb.h"
#include "trace/process_reader.h"

namespace gputap::cli {

Option trace_option(std::string& path);
Option json_option(bool& json);

// The path given or, with a message, the newest trace in the current directory.
std::filesystem::path choose_trace(const std::string& path);

// "process 4242 (saxpy)", with its rank if it has one.
std::string process_name(const trace::ProcessInfo& info);
// Sentences on what a process's trace lacks, and on an early end.
std::vector<std::string> problems(const trace::ProcessInfo& info,
                                  const trace::Integrity& integrity);

}  // namespace gputap::cli
