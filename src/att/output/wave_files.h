#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "att/output/state_counts.h"
#include "att/profiler.h"

namespace gputap::att {

// The files of a ui_output folder that describe waves.
class WaveFiles {
 public:
  explicit WaveFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // The profiler must have seen the wave.
  void add_wave(uint64_t engine, const Wave& wave, const Waits& waits, const Profiler& profiler);
  void add_stream(uint64_t engine, StreamResult result);
  void finish(Code& code);

 private:
  void write_occupancy(Code& code) const;

  std::filesystem::path folder_;
  int generation_ = 0;
  nlohmann::json names_;  // By engine, SIMD, slot and wave id.
  std::map<uint64_t, std::vector<OccupancyEvent>> occupancy_;
  StateCounts state_counts_;
};

}  // namespace gputap::att
