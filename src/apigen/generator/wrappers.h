#pragma once

#include "apigen/generator/plan.h"

namespace gputap::apigen {

// Wrappers that take the place of a library's functions, and a header through which hand-written
// code calls the real ones.
std::string wrappers_source(const Plan& plan, const Overlay& overlay);
std::string real_functions_header(const Plan& plan, const Overlay& overlay);

// What every generated source starts with.
std::string preamble(const Overlay& overlay);
// A rule's statement as a line of code, or nothing.
std::string statement(const Rule& rule, const std::string& key);

}  // namespace gputap::apigen
