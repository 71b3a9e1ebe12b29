#pragma once

#include <filesystem>
#include <map>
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

// Finds rocprofv3's streams and code objects at any depth. Throws Error if there is no stream.
std::vector<TracedProcess> find_inputs(const std::filesystem::path& directory);

}  // namespace gputap::att
