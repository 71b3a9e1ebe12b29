#pragma once

#include "inject/core/containers.h"

namespace gputap::inject {

// Waits for the recorder's answer about a recorded kernel. It stays empty if none can be had.
void ask_recorder(wire::Question question, Word kernel, Array<char>& answer);

}  // namespace gputap::inject
