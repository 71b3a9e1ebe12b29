// The parts of a finding of `check` that speak of an operator's tensors.
#pragma once

#include "analysis/values/nan_finding.h"
#include "present/json.h"

namespace gputap::present {

// "result[2, 17, 5]".
std::string tensor_element_text(const analysis::TensorElement& element);
// Empty where that says nothing more, as of an infinity that came from outside.
std::string source_text(const analysis::NonFiniteValue& input);
// "self[2, 17, 5] was -0.0039", or the ranges where no one element is to blame.
std::string finite_inputs_text(const analysis::NanOperator& op);

Json tensor_element_json(const analysis::TensorElement& element);

}  // namespace gputap::present
