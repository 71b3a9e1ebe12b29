#pragma once

#include <filesystem>
#include <map>
#include <tuple>

#include "att/output/state_counts.h"
#include "att/profiler.h"

namespace gputap::att {

struct WaveFileName {
  uint64_t engine = 0;
  int simd = 0;
  int slot = 0;
  size_t instance = 0;
  int64_t begin = 0;
  int64_t end = 0;

  std::string text() const;
};

// The viewer knows a folder by this file. `waves` may be empty.
void write_filenames_json(const std::filesystem::path& folder, int generation,
                          std::span<const WaveFileName> waves);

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
  std::vector<WaveFileName> names_;
  std::map<std::tuple<uint64_t, int, int>, size_t> instances_;  // By engine, SIMD and slot.
  std::map<uint64_t, std::vector<OccupancyEvent>> occupancy_;
  StateCounts state_counts_;
};

}  // namespace gputap::att
