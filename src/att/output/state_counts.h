#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "att/wave.h"

namespace gputap::att {

// How many waves are in each state over time: the files wstates1.json to wstates4.json.
class StateCounts {
 public:
  void add(const Wave& wave);
  void write(const std::filesystem::path& folder);

 private:
  // Twice the time, plus 1 where a wave enters the state.
  std::array<std::vector<uint64_t>, 5> edges_;
};

}  // namespace gputap::att
