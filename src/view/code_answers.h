#pragma once

#include "model/sampled_profile.h"
#include "view/answers.h"

namespace gputap::view {

// "functions" and "function". The profile is read when one of them is first asked for.
Answers code_answers(std::function<model::SampledProfile()> read);

}  // namespace gputap::view
