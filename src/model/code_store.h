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
  void search(trace::Word digest, uint64_t ticks) const;

  Runs runs_;
  trace::WordMap<uint64_t> ticks_;
  // What the last search passed and where it began, as code is mostly asked for in order.
  mutable trace::WordMap<std::string> passed_;
  mutable std::pair<uint64_t, size_t> last_ticks_and_run_{};
  mutable trace::WordMap<std::shared_ptr<const std::string>> kept_;
};

}  // namespace gputap::model
