#pragma once

#include "model/adapters/adapter.h"
#include "model/code_store.h"
#include "model/compiled_kernels.h"
#include "model/devices.h"
#include "model/sites.h"

namespace gputap::model {

// What a process's facts say of its call sites, code, kernels and devices.
struct Catalog {
  Catalog(Notes notes, CodeStore::Runs runs, std::string directory);
  Catalog(const Catalog&) = delete;

  void add(const Record& fact);
  // Works out now all that will need files outside the trace.
  void add_with_notes(const Record& fact);

  // One that does nothing, for an API that has none.
  Tracker& tracker(const apigen::Description& api) const;
  const Kernel& kernel(Word handle);

  Notes notes;
  CodeStore code;
  std::string directory;  // Where the process ran.
  Sites sites{notes};
  CompiledKernels compiled_kernels{notes, code, sites};
  Devices devices;
  std::vector<std::string> notices;
  std::vector<std::string> gaps;  // The notices that say that device work may be missing.
  bool wants_kernels = true;      // Otherwise trackers may save the memory of knowing them.
  std::vector<std::unique_ptr<Tracker>> trackers;  // One for each adapter, and then the idle one.
};

}  // namespace gputap::model
