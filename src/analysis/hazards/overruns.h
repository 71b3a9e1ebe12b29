#pragma once

#include "analysis/hazards/interference.h"

namespace gputap::analysis {

void find_overruns(HazardContext& context, Interference& interference, const model::Call& call,
                   const Actor& launch, std::span<const Array> arrays);
// A driver refuses a transfer past the end of an allocation, unless a guard zone lies there.
void find_overrun(HazardContext& context, const Actor& call, const Transfer& transfer);

}  // namespace gputap::analysis
