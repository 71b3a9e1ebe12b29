#pragma once

#include <filesystem>
#include <memory>

#include "trace/metadata.h"
#include "wire/gate.h"

namespace gputap::record {

// For the processes of a trace that has its API descriptions. Null if its scope is every call.
std::shared_ptr<const wire::Gate> make_gate(const std::filesystem::path& trace,
                                            const trace::Manifest& manifest);

// Throws Error if --include or --exclude has a pattern that matches nothing built in.
void check_api_patterns(const trace::Scope& scope);

}  // namespace gputap::record
