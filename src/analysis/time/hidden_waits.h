// Waits for the device that the program's own code does not show, as in `.item()` and `.cpu()`.
#pragma once

#include "analysis/time/findings.h"
#include "model/playback.h"

namespace gputap::analysis {

class HiddenWaits {
 public:
  // For a call that waits. Returns whether it is hidden: made by an operator, and not by the user.
  bool add(const model::Call& call);
  // The operator that waited at this site.
  const std::string& name_at(model::Word site) const { return by_site_.at(site).label->name; }
  // Counts each operator once, however many calls it waited in. Their cost is added elsewhere.
  void add_counts(Evidence& evidence, model::Playback& playback) const;

 private:
  struct Waits {
    const model::OperatorLabel* label = nullptr;
    uint64_t count = 0;
  };
  std::map<model::Word, Waits> by_site_;
  std::map<uint32_t, uint64_t> last_operators_;  // By thread.
};

}  // namespace gputap::analysis
