#pragma once

#include "att/summary.h"
#include "present/json.h"

namespace gputap::present {

// For each kernel, the `top` instructions and source lines that stall most, with the memory
// operations under each wait.
std::string att_text(const att::Summary& summary, size_t top);
// Every executed instruction and line. `output` is the folder of the results.
Json att_json(const att::Summary& summary, const std::string& output);

}  // namespace gputap::present
