#pragma once

#include <memory>

#include "trace/process_reader.h"

namespace gputap::trace {

// Unpacks runs on another thread, a few ahead of their use.
class ReadAhead {
 public:
  // Runs are expected in the order of this key. Those for which it is 0 are not expected.
  using Key = uint64_t RunSummary::*;
  ReadAhead(ProcessReader& reader, Key key);
  ~ReadAhead();

  // As ProcessReader::load. Runs may be asked for in any order.
  void load(size_t run, std::vector<Word>& words);
  // Lends a run that is soon to be loaded, until the next load. Empty for any other.
  Words peek(size_t run);

 private:
  class Worker;

  ProcessReader& reader_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace gputap::trace
