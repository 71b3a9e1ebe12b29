#pragma once

#include <unordered_map>

#include "model/call.h"

namespace gputap::model {

// Sources and binaries, by digest.
class CodeStore {
 public:
  void add(const Record& record) {
    code_.try_emplace(record.word(0), record.blobs_after(1).next().bytes);
  }

  std::string_view find(Word digest) const {
    const auto found = code_.find(digest);
    return found != code_.end() ? found->second : std::string_view();
  }

 private:
  std::unordered_map<Word, std::string> code_;
};

}  // namespace gputap::model
