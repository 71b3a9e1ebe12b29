#pragma once

#include "model/adapters/adapter.h"

namespace gputap::model::cuda {

Adapter adapter();

}  // namespace gputap::model::cuda
