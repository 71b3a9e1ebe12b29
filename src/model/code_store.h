#pragma once

#include <memory>
#include <unordered_map>

#include "model/call.h"

namespace gputap::trace {
class ProcessReader;
class RecordMerger;
}  // namespace gputap::trace

namespace gputap::model {

// Sources and binaries, by digest.
class CodeStore {
 public:
  CodeStore();
  CodeStore(const CodeStore&) = delete;
  ~CodeStore();

  // Most code is never asked for. From now on only the first few megabytes are kept, and the rest
  // is read again if it is wanted.
  void rely_on(trace::ProcessReader& reader);

  void add(const Record& record);
  // It holds for as long as the store does.
  std::string_view find(Word digest) const;

 private:
  mutable std::unordered_map<Word, std::shared_ptr<const std::string>> code_;  // Null if not kept.
  std::unique_ptr<trace::RecordMerger> second_reading_;
  size_t added_bytes_ = 0;
};

}  // namespace gputap::model
