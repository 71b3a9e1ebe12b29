// Completion scripts, from the table of verbs. What is offered for a value follows from its name.
#pragma once

#include <span>

#include "cli/verb.h"

namespace gputap::cli {

std::string bash_completion(std::span<const Verb> verbs);
std::string zsh_completion(std::span<const Verb> verbs);

}  // namespace gputap::cli
