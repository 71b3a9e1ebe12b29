#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "att/code.h"

namespace gputap::att {

struct DispatchId {
  uint64_t agent = 0;
  uint64_t dispatch = 0;
  auto operator<=>(const DispatchId&) const = default;
};

using EngineStreams = std::map<uint64_t, std::filesystem::path>;  // By shader engine.

// The files that share a folder and a name prefix.
struct TracedProcess {
  std::filesystem::path folder;  // For its results, below the output; empty for a lone process.
  CodeObjectFiles code_objects;
  std::map<DispatchId, EngineStreams> dispatches;
};

inline constexpr std::string_view process_prefix = "process_";

struct Inputs {
  std::vector<TracedProcess> processes;
  std::vector<std::string> problems;  // The streams that were skipped.
};

// "dispatch 3 of agent 1".
std::string dispatch_name(const TracedProcess& process, DispatchId id);
// "ui_output_agent_1_dispatch_3", and back.
std::string results_name(DispatchId id);
std::optional<DispatchId> dispatch_of_results(const std::filesystem::path& folder);

// Finds rocprofv3's streams and code objects at any depth. Throws Error if there is no stream.
Inputs find_inputs(const std::filesystem::path& directory);

}  // namespace gputap::att
