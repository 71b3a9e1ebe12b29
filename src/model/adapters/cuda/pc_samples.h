#pragma once

#include "model/code_store.h"
#include "model/sampled_profile.h"

namespace gputap::model::nvidia {

// Sums one process's PC samples, and maps them to lines and SASS.
class PcSamples {
 public:
  PcSamples(Notes& notes, const CodeStore& code) : notes_(notes), code_(code) {}

  void add(const Record& fact);
  // Stores the source files of the sampled functions.
  void note_sources();
  // The functions that match any of the patterns, or all if there is none.
  void add_to(SampledProfile& profile, const std::vector<std::string>& patterns);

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

}  // namespace gputap::model::nvidia
