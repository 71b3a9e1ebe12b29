#pragma once

#include "model/order_rule.h"

namespace gputap::model::opencl {

OrderRule order_rule(const apigen::Function& function);

}  // namespace gputap::model::opencl
