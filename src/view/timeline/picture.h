// What a lane looks like over some time, in so many pixels. The cost follows the pixels.
#pragma once

#include "view/timeline/timeline.h"

namespace gputap::view {

struct Frame {
  int64_t from = 0;
  int64_t to = 1;
  uint32_t width = 1;
};

inline constexpr uint64_t full_strength = 8;

// Neighbouring pixels that look the same, and hold slices too small to tell apart.
struct Crowd {
  uint32_t x = 0;
  uint32_t width = 0;
  uint32_t name = 0;      // Of the longest.
  uint64_t strength = 0;  // How busy they are, up to full_strength, or the highest level.
  uint64_t count = 0;
};

struct Picture {
  std::vector<Slice> slices;  // Those that are a pixel wide, or alone in theirs.
  std::vector<Crowd> crowds;
};

Picture paint(const Lane& lane, PageReader& reader, const Frame& frame);

}  // namespace gputap::view
