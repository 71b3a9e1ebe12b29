#pragma once

#include "model/catalog.h"
#include "model/sampled_profile.h"

namespace gputap::model::cuda {

// Sums one process's PC samples, and maps them to lines and SASS.
class PcSamples final : public Tracker {
 public:
  explicit PcSamples(Catalog& catalog) : notes_(catalog.notes), code_(catalog.code) {}

  void add(const Record& fact) override;
  // Stores the source files of the sampled functions.
  void write_last_notes() override;
  void add_samples(SampledProfile& profile, const std::vector<std::string>& patterns) override;

 private:
  using Counts = std::map<uint64_t, std::map<uint32_t, uint64_t>>;  // By offset, then reason.
  using Functions = std::map<std::string, Counts, std::less<>>;

  void add_cubin(SampledProfile& profile, Word id, const Functions& functions, bool disassembles);
  StallReasons named(const std::map<uint32_t, uint64_t>& counts);

  Notes& notes_;
  const CodeStore& code_;
  std::map<Word, std::string> reasons_;
  std::map<Word, Word> digests_;
  std::map<Word, Functions> cubins_;
};

}  // namespace gputap::model::cuda
