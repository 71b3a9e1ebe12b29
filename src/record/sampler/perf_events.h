#pragma once

#include <functional>
#include <vector>

#include "support/file.h"

namespace gputap::record {

struct RawSample {
  uint32_t thread = 0;
  uint64_t monotonic_ns = 0;
  uint64_t frame_pointer = 0;
  uint64_t stack_pointer = 0;
  uint64_t instruction_pointer = 0;
  std::string_view stack;  // From the stack pointer up.
};

struct CodeMapping {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t file_offset = 0;
  std::string path;
};

// The kernel's samples of one process's threads, present and future, while they run in user mode.
class PerfEvents {
 public:
  // Throws Error, which says how to allow it where it is forbidden.
  PerfEvents(int pid, int64_t period_ns, bool wakes_for_each);

  // Delivers all pending events, the mappings first.
  void read(const std::function<void(CodeMapping)>& on_mapping,
            const std::function<void(const RawSample&)>& on_sample);
  // How many samples one CPU can hold between two reads.
  size_t capacity() const;
  // Each is readable once its ring is half full, or if `wakes_for_each` has one sample. It hangs up
  // when its thread has ended.
  std::vector<int> descriptors() const;
  uint64_t lost() const { return lost_; }

 private:
  struct Unmap {
    size_t size;
    void operator()(void* memory) const;
  };
  struct Ring {
    std::unique_ptr<void, Unmap> memory;
    int descriptor;
    uint64_t head = 0;
  };

  void add_ring(const File& event);
  void for_each_event(const Ring& ring, uint32_t type,
                      const std::function<void(std::string_view)>& visit);

  int pid_;
  size_t ring_bytes_;
  std::vector<File> events_;
  std::vector<Ring> rings_;
  std::string wrapped_;
  uint64_t lost_ = 0;
};

}  // namespace gputap::record
