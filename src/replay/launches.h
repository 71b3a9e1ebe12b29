// Replays a trace's launches, each process's in a child process.
#pragma once

#include "replay/isolation.h"
#include "replay/replayer.h"

namespace gputap::replay {

// Without a number, the trace must have just one captured launch. Throws Error if the launch cannot
// be replayed.
analysis::Replays replay_one(model::Trace& trace, const std::vector<trace::ProcessFiles>& processes,
                             std::optional<uint64_t> number, const Request& request);
// Every captured launch. `on_launch` gets each result as soon as it is known.
analysis::Replays replay_all(model::Trace& trace, const std::vector<trace::ProcessFiles>& processes,
                             const Request& request, const OnLaunch& on_launch);

}  // namespace gputap::replay
