#pragma once

#include "model/elements.h"
#include "trace/metadata.h"
#include "wire/values.h"

namespace gputap::record {

void publish(const trace::InspectionRequest& request, wire::InspectionSettings& settings);

// The answer to wire::Question::plan, in at most `room` bytes.
std::string plan_for(const model::Kernel& kernel, const trace::InspectionRequest& request,
                     size_t room);

}  // namespace gputap::record
