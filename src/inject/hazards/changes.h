// What a launch did to some bytes, from copies of them before and after it.
#pragma once

#include "inject/values/pieces.h"
#include "wire/hazards.h"

namespace gputap::inject {

struct Copies {
  const char* before;
  const char* after;
  Word size;
  Word start;  // What the results call the first byte. Each part comes after the last.
};

// Whether the word that holds this byte is poison.
bool holds_poison(const char* bytes, Word size, Word at);

// The last run takes in what does not fit.
class ChangedRuns {
 public:
  void add(const Copies& copies);
  void add(const wire::ByteRun& run);
  bool is_overflowing() const { return count_ == runs_.size() && runs_.back().is_dense == 0; }
  std::span<const wire::ByteRun> runs() const { return std::span(runs_).first(count_); }

 private:
  std::array<wire::ByteRun, 32> runs_{};
  size_t count_ = 0;
  Word word_end_ = 0;  // Of the last run, before its unchanged bytes were taken off.
};

// Finds the strongest sign of poison in what changed. An element starts at position zero.
class TaintSearch {
 public:
  // Returns how many of the NaNs are padding.
  Word add(const Copies& copies, const wire::Layout& layout);
  wire::Taint conclude(const wire::Layout& layout) const;

 private:
  void add_integer(uint32_t before, uint32_t after, Word position);

  wire::Taint in_floats_{};
  // Integers have no payload, and any one of them may look like poison by chance. Many do not.
  wire::Taint copied_{};
  wire::Taint added_to_{};
  wire::Taint bare_{};
  wire::Taint stray_{};
  Word overwritten_poison_ = 0;
  Word streak_ = 0;
  Word last_position_ = 0;
  int last_kind_ = -1;
};

struct Changes {
  ChangedRuns runs;
  TaintSearch taint;
  bool seeks_taint = false;

  // For a piece that has changed. It asks for the bytes only where the scan leaves a question open.
  // Poison in padding is our doing, so it is taken out of the fresh NaNs.
  void add_piece(const wire::Layout& layout, const wire::ByteRun& place, const PieceScan& scan,
                 PieceSummary& numbers, PieceBytes& bytes);
};

}  // namespace gputap::inject
