// The small JSON documents of a trace.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gputap::trace {

struct Manifest {
  std::string id;
  std::vector<std::string> command;
  int64_t start_ns = 0;                          // Since 1970.
  std::map<std::string, std::string> variables;  // A few that bear on GPUs; never all.
};

struct ProcessInfo {
  std::string host;
  int64_t pid = 0;
  int64_t parent = 0;
  std::optional<int64_t> rank;
  std::vector<std::string> command;
  std::string directory;
  int64_t monotonic_to_real_ns = 0;  // Added to the host's monotonic clock, gives time since 1970.
};

std::string serialize(const Manifest& manifest);
std::string serialize(const ProcessInfo& info);

// Nothing if the text is damaged. A manifest of a later format is an Error.
std::optional<Manifest> parse_manifest(std::string_view text, std::string_view path);
std::optional<ProcessInfo> parse_process_info(std::string_view text);

}  // namespace gputap::trace
