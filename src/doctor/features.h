#pragma once

#include "present/doctor.h"

namespace gputap::doctor {

// Tries each feature on this machine.
std::vector<present::Feature> try_features();

}  // namespace gputap::doctor
