// One dispatch of a thread trace, from rocprofv3's files.
#pragma once

#include "model/sampled_profile.h"
#include "view/answers.h"
#include "view/timeline/timeline.h"
#include "view/waves/folder.h"

namespace gputap::view {

model::SampledProfile read_code(const WaveFolder& folder);
Index index_waves(const WaveFolder& folder, Loading& loading);

}  // namespace gputap::view
