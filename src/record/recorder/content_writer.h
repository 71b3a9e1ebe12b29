#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "trace/process_writer.h"

namespace gputap::record {

// Moves one process's captured contents from its ring to the trace, on threads of its own.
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
  // The next few slots, once there are any. There are none at the end.
  std::pair<uint32_t, uint32_t> claim();
  bool should_hurry(uint32_t first) const;
  void store(std::string_view chunks);

  trace::ProcessWriter writer_;
  wire::InspectionSettings& settings_;
  std::atomic<int64_t>& room_;
  File ring_file_;
  wire::ContentRing* ring_;
  std::mutex claim_mutex_;
  uint32_t claimed_ = 0;
  std::mutex store_mutex_;
  std::condition_variable turn_;
  uint32_t stored_ = 0;
  std::string failure_;
  std::atomic<bool> is_disk_quick_{false};
  std::atomic<bool> closing_{false};
  std::vector<std::thread> threads_;
};

}  // namespace gputap::record
