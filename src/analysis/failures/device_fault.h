// A kernel's fault shows only later, in another call or as a signal.
#pragma once

#include "model/playback.h"

namespace gputap::analysis {

struct DeviceFault {
  struct Suspect {
    uint64_t launch;
    std::string kernel;
    std::string site;
    std::string graph_site;  // Where its graph was launched, if it is in one.
    std::string op;
  };

  // The first call to report it. They are empty if none did.
  std::string call{};
  std::string site{};
  std::string error{};

  trace::ProcessInfo process{};
  int signal = 0;                   // Then the host's own code may have been the cause instead.
  std::vector<Suspect> suspects{};  // The oldest of them, the oldest first.
  uint64_t suspect_count = 0;
};

// Once it has been played: whether `find_device_fault` is worth another pass.
bool may_have_device_fault(const model::Playback& playback);
std::optional<DeviceFault> find_device_fault(model::Trace& trace, const trace::ProcessFiles& files);

}  // namespace gputap::analysis
