#pragma once

#include "analysis/failures/device_fault.h"
#include "present/json.h"

namespace gputap::present {

// The first line is about the process, and the others are indented.
std::vector<std::string> device_fault_lines(const analysis::DeviceFault& fault);
Json device_fault_json(const std::optional<analysis::DeviceFault>& fault);
// Each has its process too.
Json device_faults_json(const std::vector<analysis::DeviceFault>& faults);

}  // namespace gputap::present
