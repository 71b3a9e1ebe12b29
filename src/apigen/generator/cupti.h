// CUDA is traced through CUPTI's callbacks. Its headers give each function as a callback id and a
// struct of parameters.
#pragma once

#include "apigen/generator/plan.h"

namespace gputap::apigen {

std::vector<Declaration> cupti_declarations(const Header& header, const Overlay& overlay);
std::string cupti_callbacks_source(const Plan& plan, const Overlay& overlay);

}  // namespace gputap::apigen
