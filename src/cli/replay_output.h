// A replay's result crosses from the process that ran it as JSON, and is printed from that.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "replay/replayer.h"

namespace gputap::cli {

// Its "result" is "same", "differs" or, where no outputs were recorded, "ran".
nlohmann::ordered_json result_json(const replay::Result& result);

// Takes that with "launch" and "kernel" added, or "crashed" or "refused" with a "reason".
void print_replay(const nlohmann::ordered_json& outcome, const std::string& edit);

}  // namespace gputap::cli
