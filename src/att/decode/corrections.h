// The timing rules that need to know the instructions, and so run after the matcher.
#pragma once

#include <span>

#include "att/decode/matcher.h"

namespace gputap::att {

// Makes steps for barrier waits without a token, and for messages that were joined to a wait.
void add_hidden_steps(Wave& wave, std::span<const HiddenStep> hidden, const Code& code);

// Lengthens the steps of instructions that do more than their token says.
void add_hidden_cycles(Wave& wave, const Code& code);

}  // namespace gputap::att
