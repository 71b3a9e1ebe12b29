// What else could have written a value that appeared while a launch ran.
#pragma once

#include "analysis/values/first_nan.h"

namespace gputap::analysis {

struct Suspect {
  uint64_t launch = 0;
  model::Word queue = 0;
  int64_t start = 0;
  int64_t end = 0;
  int64_t call_start = 0;
  int64_t call_end = 0;
  Location array;         // Where its argument begins.
  uint64_t position = 0;  // Of the value, from there.
};

struct RivalWork : Rival {
  // It is no likelier than the suspect: a launch that was examined too, with the same pointer.
  bool is_peer = false;
};

// Plays the process once more, since a rival's call may return at any later time.
std::optional<RivalWork> find_rival(model::Trace& trace, const trace::ProcessFiles& files,
                                    const std::vector<std::string>& types, const Suspect& suspect);

}  // namespace gputap::analysis
