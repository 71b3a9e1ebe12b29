#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "model/catalog.h"
#include "record/recorder/drainer.h"
#include "trace/process_reader.h"

namespace gputap::record {

// Stores the notes that a process's facts call for, and answers its questions. Reading DWARF can
// take a while, so it has a thread of its own and the pool keeps draining. Its destructor waits for
// what is left.
class Annotator {
 public:
  Annotator(const trace::ProcessFiles& files, trace::ProcessWriter& writer, wire::Mailbox& mailbox,
            const std::string& directory, const trace::InspectionRequest& inspection);
  Annotator(const Annotator&) = delete;
  ~Annotator();

  void add(std::vector<OwnedRecord> facts);

 private:
  void work();
  std::string answer(const trace::Record& question);

  wire::Mailbox& mailbox_;
  const trace::InspectionRequest& inspection_;
  std::optional<trace::ProcessReader> reader_;  // For code, once any is wanted.
  model::Notes::Stored notes_;
  model::Catalog catalog_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<OwnedRecord> facts_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace gputap::record
