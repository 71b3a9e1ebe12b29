#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace gputap {

struct ProcessResult {
  int status = 0;  // The exit status, or 128 plus the number of the signal that ended it.
  std::string output;
  std::string errors;
};

// Runs a program, found on PATH unless it has a slash, with `input` as its standard input.
// Throws Error if it cannot start, or if it outlasts `limit`, when it is killed.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {},
                          std::chrono::seconds limit = std::chrono::minutes(5));

// Runs one of the programs in library_directory() and returns its output.
// Throws Error, with the helper's own message, if it is missing or fails.
std::string run_helper(std::string_view name, std::vector<std::string> arguments,
                       std::string_view input = {},
                       std::chrono::seconds limit = std::chrono::minutes(5));

}  // namespace gputap
