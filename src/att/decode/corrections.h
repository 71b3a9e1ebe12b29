// The timing rules that need to know the instructions, and so run after the matcher.
#pragma once

#include <span>

#include "att/decode/matcher.h"

namespace gputap::att {

// Adds the steps and the cycles that have no token.
void add_hidden_work(Wave& wave, std::span<const HiddenStep> hidden, const Code& code);

}  // namespace gputap::att
