#pragma once

#include <filesystem>

#include "cli/verb.h"
#include "trace/process_text.h"

namespace gputap::cli {

Option trace_option(std::string& path);
Option json_option(bool& json);

// The path given or, with a message, the newest trace in the current directory.
std::filesystem::path choose_trace(const std::string& path);

}  // namespace gputap::cli
