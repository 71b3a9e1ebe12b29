#pragma once

#include <string>
#include <vector>

namespace gputap::apigen {

// C++ that declares the types and macros which a bare list of prototypes uses and nobody declares.
// The types have the right names and nothing else. It is to follow the source in `start`.
std::string stand_ins_for(const std::string& start, const std::vector<std::string>& headers,
                          std::vector<std::string> compiler_arguments);

}  // namespace gputap::apigen
