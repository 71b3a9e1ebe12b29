#pragma once

#include <deque>

#include "analysis/hazards/interference.h"

namespace gputap::analysis {

// Keeps each use of memory until the host has waited for it, and sets each new use against those
// that nothing orders before it. What a kernel wrote is known. What it read is not, so a write to
// its argument counts only if it covers the part that the kernel must have used.
class Races {
 public:
  Races(HazardContext& context, Interference& interference)
      : context_(context), interference_(interference) {}

  void add_launch(const model::Call& call, const Actor& launch, std::span<const Array> arrays);
  // A launch on another thread may have been blamed for it.
  void discount(const TimedWrite& write);
  void add_transfer(const model::Call& call, const Actor& actor, const Transfer& transfer);
  void add_unmap(const model::Call& call, const Actor& actor);
  void add_lent(const Actor& actor, const wire::LentMemory& lent);

 private:
  struct Use {
    Actor actor{};
    Stamp stamp{};
    Holding holding{};
    Bytes bytes{};           // All that it could touch. A kernel's start where its argument points.
    bool is_exact = false;   // It did touch all of those.
    bool may_write = false;  // Unseen, anywhere in them.
    std::vector<wire::ByteRun> writes{};
    std::shared_ptr<const model::Pointer> argument{};
    bool is_one_array = true;    // Otherwise its allocation may hold several.
    bool points_inside = false;  // It is the launch's only pointer into those, and not their start.
    Bytes with_data{};           // For an input, the part that anything has written.
    model::Word digest = 0;      // Of an upload's source.
    TimedWrite watched{};        // For a launch.

    // Other work may have written these, and the launch as well.
    void doubt(const Bytes& written) { may_write |= subtract(writes, written); }
  };
  struct Lane {
    std::deque<Use> uses;
    uint64_t forgotten = 0;  // The step of the last that there was no room for.
  };
  struct Memory {
    uint64_t object = 0;
    std::map<uint32_t, Lane> lanes{};
    Bytes written{UINT64_MAX, 0};
    std::vector<std::pair<model::Word, Use>> maps{};  // By the address that the host was given.
  };
  struct Clash {
    enum { none, possible, certain } level = none;
    uint64_t position = 0;
  };

  static bool must_have_read(const Use& reader, const Use& writer);
  static Clash clash(const Use& writer, const Use& other);
  Memory& memory_at(const Location& place);
  Use use_of(const Actor& actor, const Location& place, uint64_t size, bool writes) const;
  void judge(const Use& earlier, const Use& later);
  void report(const Use& earlier, const Use& later, Clash found);
  void compare(Memory& memory, const Use& use);
  void keep(Memory& memory, Use use);
  void add(const Location& place, Use use);

  HazardContext& context_;
  Interference& interference_;
  std::unordered_map<model::Word, Memory> memories_;  // The host's own is number zero.
};

}  // namespace gputap::analysis
