#pragma once

#include "inject/core/containers.h"
#include "inject/values/shape.h"
#include "wire/values.h"

namespace gputap::inject {

// What a region held when it was last seen, piece by piece. Shadows are kept from launch to launch,
// so a piece that has not changed is hashed and no more.
class Shadow {
 public:
  // Takes the region's shadow out of the cache, or makes one. Null if memory has run out.
  static Shadow* take(const wire::Region& region, Word layout_id);
  void put_back();

  struct Options {
    wire::Layout layout;
    Rows rows;
    bool is_after;
    bool stores;
    // Copies all of "before", and not only the pieces in which leftover NaNs must be told from new.
    bool keeps_all;
    bool probes;  // Reads what has changed as wire::any_float too.
    bool locates_unchanged;
  };
  struct Observations {
    bool may_not_be_finite;  // What the probe found.
    bool has_met_nans;       // Now, or when it was last seen.
    size_t nan_count;
    std::array<wire::NanRun, 64> nans;  // Those that the launch left as they were.
    size_t unchanged_count;
    std::array<wire::NanRun, 64> unchanged;

    void add_unchanged(const wire::NanRun& run) {
      unchanged_count = add_nan_run(unchanged, unchanged_count, run);
    }
  };
  // Takes the region's bytes from `start` on, in whole pieces except at the end.
  // Returns false if memory has run out.
  bool absorb(const Options& options, Word start, const char* bytes, size_t size,
              wire::Snapshot& snapshot, Observations& observed);

  const Array<wire::Digest>& digests() const { return digests_; }
  // The copy of "before", which lasts until the next launch.
  const char* copy() const { return copy_; }

 private:
  struct Piece {
    wire::Summary summary;
    bool is_copied = false;
    size_t nan_count = 0;  // Zero until they are asked for.
    std::array<wire::NanRun, 16> nans{};

    void locate_nans(const wire::Layout& layout, Word start, const char* bytes, size_t size);
  };

  void destroy();

  Word memory_ = 0;
  Word offset_ = 0;
  Word size_ = 0;
  Word layout_id_ = 0;
  Array<wire::Digest> digests_;
  Array<Piece> pieces_;
  char* copy_ = nullptr;
};

}  // namespace gputap::inject
