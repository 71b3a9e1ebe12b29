#pragma once

#include "model/adapters/adapter.h"

namespace gputap::model::opencl {

Adapter adapter();

}  // namespace gputap::model::opencl
