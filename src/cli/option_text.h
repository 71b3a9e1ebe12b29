// What help, the man page and completion read out of the table of options.
#pragma once

#include "cli/verb.h"

namespace gputap::cli {

bool is_operand(const Option& option);
bool is_repeatable(const Option& option);
// Whether the next word belongs to it.
bool takes_value(const Option& option);

// "-o, --output DIR", "--sample[=HZ]" or "HEADER...".
std::string heading(const Option& option);

// The ways to call the verb, each starting with "gputap".
std::vector<std::string> usages(const Verb& verb);

// With the operands first, and the command among them.
std::vector<Option> listed_options(const Verb& verb);

}  // namespace gputap::cli
