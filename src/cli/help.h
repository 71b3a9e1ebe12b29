// Help and the man page, from the table of verbs.
#pragma once

#include <span>

#include "cli/verb.h"

namespace gputap::cli {

std::string general_help(std::span<const Verb> verbs);
std::string verb_help(const Verb& verb);
std::string man_page(std::span<const Verb> verbs, const std::string& version);

}  // namespace gputap::cli
