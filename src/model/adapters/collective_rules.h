// Which functions of MPI and NCCL are collectives. Their standard and their header fix the names.
#pragma once

#include "model/collectives.h"

namespace gputap::model {

CollectiveRule collective_rule(const apigen::Function& function);

}  // namespace gputap::model
