#pragma once

#include "model/adapters/opencl/programs.h"
#include "model/code_store.h"
#include "model/compiled_kernels.h"
#include "model/sites.h"

namespace gputap::model {

// What a process's facts say of its code: call sites, programs and kernels.
struct Catalog {
  // Without `keeps_code`, memory stays small and kernels' parameters may go unnamed.
  Catalog(Notes notes, std::string directory, bool keeps_code);

  void add(const Record& fact);
  // Works out now all that will need files outside the trace.
  void add_with_notes(const Record& fact);

  Notes notes;
  bool keeps_code;
  CodeStore code;
  Sites sites{notes};
  opencl::Programs opencl_programs;
  CompiledKernels compiled_kernels{notes, code, sites};
  std::map<Word, std::string> devices;
  std::vector<std::string> notices;
};

}  // namespace gputap::model
