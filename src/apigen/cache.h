// Compiled tracers, kept for each user.
#pragma once

#include <filesystem>

#include "apigen/request.h"

namespace gputap::apigen {

// The tracer for `request`, built unless the cache has one made from the same files. The notes are
// those of a build that happened now. Any number of processes may ask at once.
std::filesystem::path cached_tracer(Request request, std::vector<std::string>& notes);

}  // namespace gputap::apigen
