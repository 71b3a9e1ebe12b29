#pragma once

#include <memory>

#include "view/answers.h"
#include "view/timeline/timeline.h"

namespace gputap::view {

// "overview", "tracks", "picture", "slice", "search", "next" and "statistics".
Answers timeline_answers(const std::shared_ptr<const Index>& index);

}  // namespace gputap::view
