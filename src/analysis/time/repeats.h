#pragma once

#include "analysis/time/idle_splitter.h"
#include "model/catalog.h"
#include "wire/values.h"

namespace gputap::analysis {

// Finds work that is done again to no effect: builds of the same code, and uploads of the same
// data.
class Repeats {
 public:
  void add_build(const model::Call& call, const model::Catalog& catalog);
  // Uploads are judged by the digests that `run --values` takes around launches.
  void add_work(const model::DeviceWork& work);

  const std::map<CallBlame, Cost>& costs() const { return costs_; }

 private:
  struct Contents {
    wire::Region region{};
    wire::Digest digest;  // After the last launch that used it.
    CallBlame upload{};
    Cost uploads{};  // Since then.
  };

  void add_snapshot(const wire::Snapshot& snapshot);

  std::unordered_map<model::Word, uint64_t> builds_;  // By digest.
  std::map<model::Word, Contents> contents_;          // By address or handle.
  std::map<CallBlame, Cost> costs_;
};

}  // namespace gputap::analysis
