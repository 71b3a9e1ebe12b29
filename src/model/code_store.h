#pragma once

#include <functional>
#include <memory>
#include <string>

#include "trace/record.h"

namespace gputap::trace {
class ProcessReader;
}

namespace gputap::model {

// Sources and binaries, by digest. Most are never asked for, so they stay in the trace until then.
class CodeStore {
 public:
  // Gives a reader that has all the runs so far.
  using Runs = std::function<trace::ProcessReader&()>;
  explicit CodeStore(Runs runs) : runs_(std::move(runs)) {}

  // It needs only the record's ticks and digest.
  void add(const trace::Record& code) { ticks_.try_emplace(code.word(0), code.ticks); }

  // Both are empty for code that the trace lacks. What `find` gives is kept as long as the store.
  std::string read(trace::Word digest) const;
  std::string_view find(trace::Word digest) const;

 private:
  Runs runs_;
  trace::WordMap<uint64_t> ticks_;
  mutable trace::WordMap<std::shared_ptr<const std::string>> kept_;
};

}  // namespace gputap::model
