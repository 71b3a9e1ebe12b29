// What to do about memory that changed and has no type.
#pragma once

#include <unordered_map>

#include "model/launch_data.h"

namespace gputap::analysis {

class TypeHints {
 public:
  // It never guesses the type, and its --type reaches no other kernel.
  std::string next_step(const model::Kernel& kernel, const model::Remark& remark,
                        const model::LaunchData& data);

 private:
  bool lacks_source(const model::Kernel& kernel);

  std::unordered_map<const model::Kernel*, bool> lacks_source_;
};

}  // namespace gputap::analysis
