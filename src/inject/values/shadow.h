#pragma once

#include "inject/core/containers.h"
#include "inject/hazards/changes.h"
#include "inject/values/pieces.h"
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
    bool is_unchanged;  // Since it was last seen, so that nothing is hashed.
    Changes* changes;   // Is told of each piece that has changed, unless it is null.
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
  // The same for one piece that was scanned on the device. It asks for few pieces' bytes.
  void absorb(const Options& options, Word start, const PieceScan& scan, PieceBytes& bytes,
              wire::Snapshot& snapshot, Observations& observed);

  // See Device::version.
  bool is_as_of(Word version) const { return version != 0 && version == version_; }
  void set_version(Word version, const Array<char>& head);
  // Instead of `absorb`, for a region that is unchanged. False if it is yet to be copied or, after
  // a launch, if it has NaNs to locate.
  bool recall(const Options& options, bool is_on_device, wire::Snapshot& snapshot,
              Array<char>& head) const;

  const Array<wire::Digest>& digests() const { return digests_; }
  // The copy of "before", which lasts until the next launch.
  const char* copy() const { return copy_; }
  bool set_copy(const char* bytes);

 private:
  struct NanRuns {
    size_t count;
    std::array<wire::NanRun, 16> runs;
  };
  struct Piece {
    wire::Summary summary;
    bool is_copied = false;
    NanRuns* nans = nullptr;  // Null until they are asked for.

    bool needs_copy(const Options& options) const {
      return options.keeps_all || summary.non_finite.count() != 0;
    }
  };

  static NanRuns* locate_nans(const Options& options, Word start, const char* bytes, size_t size);
  bool copy_piece(Word start, const char* bytes);
  void destroy();

  Word memory_ = 0;
  Word offset_ = 0;
  Word size_ = 0;
  Word layout_id_ = 0;
  Array<wire::Digest> digests_;
  Array<Piece> pieces_;
  char* copy_ = nullptr;
  Word version_ = 0;
  Array<char> head_;
};

}  // namespace gputap::inject
