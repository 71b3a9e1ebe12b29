// One dispatch of a thread trace, from rocprofv3's files. Any of them may be missing.
#pragma once

#include <set>

#include "model/sampled_profile.h"
#include "view/answers.h"
#include "view/timeline/timeline.h"
#include "view/waves/folder.h"

namespace gputap::view {

struct WaveCounts {
  uint64_t started = 0;  // On all compute units.
  uint64_t ended = 0;
  uint64_t traced = 0;
  uint64_t missing = 0;  // Traced, but without their files.
  uint64_t instructions = 0;
  uint64_t unmatched = 0;  // Of those instructions.
};

model::SampledProfile read_code(const WaveFolder& folder);
void read_snapshots(const WaveFolder& folder, model::SampledProfile& profile);
Timeline index_waves(const WaveFolder& folder, Loading& loading, WaveCounts& counts);

// The symbols of the kernels whose waves ran. Without `code`, it reads that if it needs it.
std::set<std::string> kernels_in(const WaveFolder& folder,
                                 const model::InstructionProfile* code = nullptr);
// "alpha, beta".
std::string kernels_text(const std::set<std::string>& symbols);

struct DispatchOverview {
  std::string title;
  std::string headline;
  std::vector<std::string> problems;
  bool has_waves = false;

  std::string json() const;
};

// `name` is what messages call the dispatch.
DispatchOverview overview_of(const WaveFolder& folder, const std::string& name,
                             const WaveCounts& counts, const model::InstructionProfile& code);

}  // namespace gputap::view
