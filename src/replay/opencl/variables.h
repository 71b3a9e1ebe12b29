#pragma once

#include "replay/opencl/api.h"

namespace gputap::replay::opencl {

// A program's variables in global memory. OpenCL has no call that reads or sets them.
class ProgramVariables {
 public:
  ProgramVariables(const Device& device, cl_program program, const model::KernelCode& code);

  HiddenState of(const std::string& kernel) const;

 private:
  std::map<std::string, std::vector<std::string>> by_kernel_;
  std::vector<std::string> of_all_;  // In a linked program, any kernel may reach these.
  std::optional<HiddenState> unnamed_;
};

}  // namespace gputap::replay::opencl
