#pragma once

#include "model/cpu_samples.h"

namespace gputap::model {

// Gathers CPU samples into an instruction profile.
class CpuProfile {
 public:
  explicit CpuProfile(SampledProfile& profile) : profile_(profile) {}

  // The functions that match any of the patterns, or all if there is none.
  void add(CpuSamples& samples, const std::vector<std::string>& patterns);
  // Gives the instructions their text.
  void finish();

 private:
  SampledProfile& profile_;
  std::map<CodeAddress, std::string> bytes_;
};

}  // namespace gputap::model
