#pragma once

#include <filesystem>
#include <optional>

#include "trace/metadata.h"
#include "wire/gate.h"

namespace gputap::record {

struct GateMessages {
  wire::Gate gate{};
  std::vector<std::string> apis;  // Each holds the start of a wire::Gate::Api.
};

// The trace must have its API descriptions already. Nothing if every call is to be recorded.
std::optional<GateMessages> make_gate(const std::filesystem::path& trace,
                                      const trace::Manifest& manifest);

// Throws Error if --include or --exclude has a pattern that matches nothing built in.
void check_api_patterns(const trace::Scope& scope);

}  // namespace gputap::record
