#pragma once

#include <atomic>
#include <thread>

#include "trace/process_writer.h"

namespace gputap::record {

// Moves one process's captured contents from its ring to the trace, on a thread of its own.
class ContentWriter {
 public:
  // `room` is the bytes that all processes together may still store.
  ContentWriter(const trace::ProcessFiles& files, wire::InspectionSettings& settings,
                std::atomic<int64_t>& room);
  ContentWriter(const ContentWriter&) = delete;
  ~ContentWriter();

  const File& ring_file() const { return ring_file_; }
  // Waits for what is left. Returns why capturing stopped early, if it did.
  std::string finish();

 private:
  void work();
  void store(const wire::ContentRing::Slot& slot);

  trace::ProcessWriter writer_;
  wire::InspectionSettings& settings_;
  std::atomic<int64_t>& room_;
  File ring_file_;
  wire::ContentRing* ring_;
  std::string chunk_;
  std::string failure_;
  std::atomic<bool> closing_{false};
  std::thread thread_;
};

}  // namespace gputap::record
