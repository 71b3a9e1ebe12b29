// One piece of a region, wherever it was scanned.
#pragma once

#include <optional>

#include "inject/values/shape.h"
#include "wire/values.h"

namespace gputap::inject {

struct PieceSummary {
  wire::Summary summary;
  wire::NonFinite fresh;  // Those that differ from what was there before.
};

// `before` may be null if it had no NaN and no infinity.
PieceSummary summarize_piece(const wire::Layout& layout, const Rows& rows, Word start,
                             const char* before, const char* bytes, size_t size);

// What is known of a piece without its bytes.
struct PieceScan {
  wire::Digest digest;
  std::optional<PieceSummary> numbers{};
  Word signs = UINT64_MAX;  // The ScanSigns that it may have.
};

// The bytes themselves, which may have to cross the bus.
class PieceBytes {
 public:
  // Null if they cannot be read.
  virtual const char* now() = 0;
  // Null too if they were not kept.
  virtual const char* before() = 0;
  virtual bool has_before() const = 0;

 protected:
  ~PieceBytes() = default;
};

inline size_t piece_count(Word size) { return (size + wire::piece_bytes - 1) / wire::piece_bytes; }

}  // namespace gputap::inject
