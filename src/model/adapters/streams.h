// CUDA and HIP order their work alike, and name their functions alike.
#pragma once

#include "model/order_rule.h"

namespace gputap::model {

OrderRule stream_order_rule(const apigen::Function& function);

}  // namespace gputap::model
