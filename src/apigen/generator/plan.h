// Joins a header and its overlay into a description, and the code that records what it describes.
#pragma once

#include "apigen/description.h"
#include "apigen/generator/header.h"

namespace gputap::apigen {

// Pieces of C++, or of C for a tracer, in which the parameters, `result` and `succeeded` are in
// scope.
struct FunctionPlan {
  Declaration declaration;
  Rule rule;
  std::vector<std::string> variables;  // The parameters' names in the code.
  std::string record_entry;
  std::string supply_outputs;  // Points null outputs, whose values we need, at our own variables.
  std::string judge;           // Declares `succeeded`.
  std::string record_exit;
};

struct Plan {
  Description description;
  std::vector<FunctionPlan> functions;  // Those of the description, in order.
};

Plan make_plan(const Header& header, const Overlay& overlay,
               const std::vector<Declaration>& declarations);

// The type as C++ can use it in front of a name, be it an array or a function pointer.
std::string code_for(CXType type);

}  // namespace gputap::apigen
