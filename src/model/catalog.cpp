#include "model/catalog.h"

#include <algorithm>

namespace gputap::model {

Catalog::Catalog(Notes notes, CodeStore::Runs runs, std::string directory)
    : notes(std::move(notes)), code(std::move(runs)), directory(std::move(directory)) {
  for (const Adapter& adapter : adapters())
    trackers.push_back(adapter.track != nullptr ? adapter.track(*this)
                                                : std::make_unique<Tracker>());
  trackers.push_back(std::make_unique<Tracker>());
}

void Catalog::add(const Record& fact) {
  switch (fact.type) {
    case wire::module: return sites.add_module(fact);
    case wire::stack: return sites.add_stack(fact);
    case wire::python_code:
    case wire::python_stack:
    case wire::joined_stack:
    case wire::module_path: return sites.add_python(fact);
    case wire::kernel: return compiled_kernels.add(fact);
    case wire::code: return code.add(fact);
    case wire::device: return devices.add(fact);
    case wire::notice: {
      trace::BlobReader blobs = fact.blobs_after(0);
      notices.emplace_back(blobs.next().bytes);
      if (!blobs.next().bytes.empty()) gaps.push_back(notices.back());
      break;
    }
    default:
      for (const auto& tracker : trackers) tracker->add(fact);
  }
}

void Catalog::add_with_notes(const Record& fact) {
  add(fact);
  if (fact.type == wire::stack) sites.find(fact.word(0));
  if (fact.type == wire::kernel) compiled_kernels.find(fact.word(0)).parameters();
  for (const auto& tracker : trackers) tracker->write_notes(fact);
}

Tracker& Catalog::tracker(const apigen::Description& api) const {
  return *trackers[std::ranges::find(adapters(), api.name, &Adapter::api) - adapters().begin()];
}

const Kernel& Catalog::kernel(Word handle) {
  for (const auto& tracker : trackers) {
    if (const Kernel* own = tracker->kernel(handle)) return *own;
  }
  return compiled_kernels.find(handle);
}

}  // namespace gputap::model
