// Looking at the data of launches: what the recorder asks for, and what the process hands back.
#pragma once

#include <atomic>

#include "wire/choice.h"
#include "wire/elements.h"

namespace gputap::wire {

enum class Inspection : uint32_t {
  none,
  values,   // Summaries.
  capture,  // Summaries and contents.
  check,    // Both, but only of the first launch that writes a NaN or an infinity.
};

enum class ScanPlace : uint32_t { automatic, host, device };
// What `check` looks for, as bits.
struct Checks {
  static constexpr uint32_t nans = 1;
  static constexpr uint32_t bounds = 2;
  static constexpr uint32_t races = 4;
  static constexpr uint32_t unset = 8;
  static constexpr uint32_t hazards = bounds | races | unset;
};

struct InspectionSettings {
  std::atomic<Inspection> mode;  // The recorder lowers `capture` to `values` at its size limit.
  uint32_t records_tensors;
  uint32_t allows_infinity;
  uint32_t chooses_kernels;  // The ranges then count each kernel's own launches.
  uint32_t range_count;
  std::array<NumberRange, 16> ranges;
  ScanPlace scan_place;
  uint32_t checks;
  uint32_t keeps_going;
};

// The answer to Question::plan is a Plan, its PointerPlans, their ScalarRuns, and then the names of
// the module's variables, each with a terminator.
struct Plan {
  Word name_digest;
  uint32_t chosen;
  uint32_t pointer_count;  // The last is for pointers that have none of their own.
  uint32_t run_count;
  uint32_t reserved;
};

struct PointerPlan {
  uint32_t parameter;
  uint32_t position;  // Of the pointer, within the parameter.
  uint32_t stride;
  uint32_t first_run;
  uint32_t run_count;
  uint32_t may_hold_pointers;
  uint32_t may_hide_floats;
  uint32_t pointee;  // The index of the plan for what pointers in this memory lead to.
  // Where each element is declared to hold pointers: this many more runs, after the others.
  uint32_t address_run_count;
  uint32_t address_stride;
  uint32_t is_guess;  // Neither the signature nor the user gives this pointer a type of its own.
  uint32_t is_const;
  uint32_t is_only_read;  // It is const, and the source shows that this is never cast away.
};
inline constexpr uint32_t no_parameter = UINT32_MAX;  // In the plan of a pointee.

// Contents go by the digest of a tree: bytes are cut into pieces of this size, and while there is
// more than one piece, the same is done with the list of their digests.
inline constexpr size_t piece_bytes = 131072;

struct Digest {
  Word low = 0;
  Word high = 0;
  bool operator==(const Digest&) const = default;
};

// Memory that a launch can reach, or something else that a replay needs.
struct Region {
  enum class Kind : uint32_t {
    address,     // From a pointer among the arguments, to the allocation's end or the next pointer.
    surround,    // What else lies in those allocations, and in those that they point to.
    buffer,      // By handle. A sub-buffer has its parent as `memory`.
    image,       // Tightly packed; its detail is an Image.
    sampler,     // Its detail is a Sampler.
    variable,    // Of the kernel's module; its detail is its name.
    attributes,  // Of the launch; its detail is the API's own array.
  };
  Kind kind;
  uint32_t may_hold_pointers;
  uint32_t parameter;
  uint32_t position;
  Word memory;  // The allocation's address or handle.
  Word memory_size;
  Word offset;
  Word size;

  bool is_argument() const {
    return kind == Kind::address || kind == Kind::buffer || kind == Kind::image;
  }
  // It lies below the lowest pointer into its allocation, and so is seldom the kernel's business.
  bool is_neighbour() const { return kind == Kind::surround && size != memory_size; }
};

// With OpenCL's constants.
struct Image {
  uint32_t type;
  uint32_t channel_order;
  uint32_t channel_type;
  uint32_t pixel_bytes;
  ScalarRun channels;
  uint32_t array_size;
  std::array<Word, 3> extent;
};

struct Sampler {
  uint32_t normalized;
  uint32_t addressing;
  uint32_t filter;
};

struct Snapshot {
  Word launch;
  uint32_t is_after;
  uint32_t is_stored;
  Region region;
  Word layout_id;
  Digest digest;
  Summary summary;
  NonFinite fresh;  // Those that the launch wrote.
};

enum class Skip : Word {
  device_busy,
  out_of_memory,
  unreadable,
  in_graph,
  native,
  collective,
  fault
};

// A NaN or an infinity of 16 bits or more has all the exponent bits of a half set. So bytes of
// unknown type that are finite as halves are finite in all those formats.
inline constexpr std::array half_run{ScalarRun{0, 1, Scalar::f16}};
inline constexpr Layout any_float{2, half_run};

// What there is to say of an examined launch, other than that it wrote a NaN or an infinity.
struct Remark {
  enum class Kind : uint32_t {
    untyped,           // It changed memory that may hold floats, of which the type is not known.
    untracked,         // A pointer leads to memory of unknown extent.
    not_followed,      // The region holds pointers to memory that was not read.
    unread_arguments,  // Their layout is not known.
    nans,              // Where NaNs lie afterwards, in a region that has or had some.
    holds_untracked,   // The region holds a pointer to memory of unknown extent.
    unchanged,  // What it left as it was and may hold NaNs of any type, in a region that changed.
  };
  Kind kind;
  uint32_t run_count;
  Region region;
  Word layout_id;
};

// In bytes from the start of a region. It begins with what its remark is about, and a dense one has
// nothing else.
struct NanRun {
  Word start;
  Word end;
  Word is_dense;
};

// Adds a run that lies after the first `count`, and returns the new count. Once `runs` is full, its
// last takes in the rest.
inline size_t add_nan_run(std::span<NanRun> runs, size_t count, const NanRun& run) {
  const bool touches = count != 0 && runs[count - 1].end == run.start;
  if (count < runs.size() && !(touches && runs[count - 1].is_dense == run.is_dense)) {
    runs[count] = run;
    return count + 1;
  }
  NanRun& last = runs[count - 1];
  last = {last.start, run.end, touches ? last.is_dense & run.is_dense : 0};
  return count;
}

// Pieces of contents on their way to the recorder. One thread writes at a time.
struct ContentRing {
  struct Slot {
    Digest digest;
    Word size;
    alignas(64) std::array<char, piece_bytes> bytes;
  };
  alignas(64) std::atomic<uint32_t> written;
  alignas(64) std::atomic<uint32_t> stored;
  std::array<Slot, 128> slots;
};

}  // namespace gputap::wire
