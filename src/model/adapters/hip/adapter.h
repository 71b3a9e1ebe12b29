#pragma once

#include "model/adapters/adapter.h"

namespace gputap::model::hip {

Adapter adapter();

}  // namespace gputap::model::hip
