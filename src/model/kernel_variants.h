// Numbers for different kernels that share a name.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "model/call.h"

namespace gputap::model {

// Those of one process.
class ProcessVariants {
 public:
  void add_launch(const Kernel& kernel) {
    if (kernel.identity().variant == 0) [[unlikely]]
      add(kernel);
  }

 private:
  void add(const Kernel& kernel);

  std::unordered_map<std::string, std::map<Word, uint32_t>> variants_;  // By name, then code.
};

// Gives a kernel one number in all processes, or in all runs.
//
// Kernels with the same code are the same. Those left over are taken for edited or rebuilt ones,
// in order, if the last process of the same program had just as many left over.
class SharedVariants {
 public:
  // Renumbers all the kernels of one process or run. `program` is equal for those that run the
  // same program.
  void renumber(std::vector<KernelIdentity*> kernels, const std::string& program = "");

 private:
  struct Name {
    uint32_t count = 0;
    std::map<Word, uint32_t> by_code;
    std::map<std::string, std::vector<uint32_t>> latest;  // By program.

    void renumber(std::span<KernelIdentity* const> kernels, const std::string& program);
  };
  std::unordered_map<std::string, Name> names_;
};

}  // namespace gputap::model
