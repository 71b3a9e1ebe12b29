// Scans of memory where it lies, of which only the summaries come back.
#pragma once

#include "inject/core/containers.h"
#include "inject/values/pieces.h"
#include "inject/values/scan_queue.h"

namespace gputap::inject {

struct ScanRequest {
  Source source;
  Scratch copy{};
  unsigned flags = 0;  // ScanFlags, but for those that follow from the rest.
  Rows gathered{};     // With a rank, the data is these rows, end to end.
  Word offset = 0;
  Word limit = UINT64_MAX;  // The rest of the data is left out.

  Word size() const {
    return std::min(limit, gathered.rank != 0 ? gathered.bytes() : source.region.size);
  }
};

// Room for the kernel to copy so many bytes to.
Scratch allocate_copy(ScanQueue& queue, Word size);
// Fills the request's copy, and waits for that.
bool keep_on_device(ScanQueue& queue, const ScanRequest& request);

// Any number of requests, for one wait.
class DeviceScan {
 public:
  explicit DeviceScan(ScanQueue& queue) : queue_(queue) {}

  // Its data is not empty. Requests are numbered from zero.
  bool add(const ScanRequest& request);
  bool run();

  const ScanRequest& request(size_t index) const { return entries_[index].request; }
  PieceScan piece(size_t index, Word start) const;
  bool has_non_finite(size_t index) const;  // Or may have.
  // As many of the first scan_head_bytes as there are.
  const char* head(size_t index) const;

 private:
  struct Entry {
    ScanRequest request;
    Word results_offset;
    size_t runs;  // That the kernel summarizes, each in a pass of its own.
  };
  const ScanEdges& edges(const Entry& entry, size_t pass) const;

  ScanQueue& queue_;
  LocalArray<Entry> entries_;
  Word results_size_ = 0;
  LocalArray<Word> results_;
};

// Brings over the pieces that are asked for, and more at a time if they are asked for in a row.
class PieceFetcher final : public PieceBytes {
 public:
  PieceFetcher(ScanQueue& queue, const ScanRequest& request) : queue_(queue), request_(request) {}

  void go_to(Word start) { start_ = start; }
  const char* now() override;
  const char* before() override;
  bool has_before() const override { return (request_.flags & scan_compares) != 0; }
  bool has_failed() const { return has_failed_; }

 private:
  struct Window {
    LocalArray<char> bytes;
    Word start = 0;
  };
  template <typename Read>
  const char* through(Window& window, Read read);

  ScanQueue& queue_;
  ScanRequest request_;
  Word start_ = 0;
  Window now_;
  Window before_;
  bool has_failed_ = false;
};

}  // namespace gputap::inject
