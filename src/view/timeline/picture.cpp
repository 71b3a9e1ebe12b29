#include "view/timeline/picture.h"

#include <algorithm>
#include <cmath>

namespace gputap::view {
namespace {

class Painter {
 public:
  Painter(const Frame& frame, bool holds_levels)
      : frame_(frame),
        holds_levels_(holds_levels),
        scale_(frame.width / static_cast<double>(frame.to - frame.from)),
        pixel_time_(static_cast<int64_t>(std::ceil(1 / scale_))),
        pixels_(frame.width) {}

  // Returns false for what must be looked into.
  bool take(const Summary& part) {
    if (part.end < frame_.from || part.start > frame_.to) return true;
    // Only a slice has the details that a click on it needs.
    if (part.count == 1 || part.end - part.start >= pixel_time_) return false;
    const auto [first, last] = spread(part.start, part.end, part.busy);
    pixels_[first].add(part.top, part.top_name, part.count);
    if (last != first) pixels_[last].add(part.top, part.top_name, 0);
    return true;
  }

  void take(const Slice& slice) {
    if (slice.end < frame_.from || slice.start > frame_.to) return;
    Pixel& pixel = pixels_[spread(slice.start, slice.end, slice.duration()).first];
    if (slice.duration() >= pixel_time_) return picture_.slices.push_back(slice);
    if (pixel.parts == 0) pixel.only = slice;
    pixel.add(holds_levels_ ? static_cast<int64_t>(slice.detail) : slice.duration(), slice.name, 1);
  }

  Picture finish() {
    std::vector<Crowd>& crowds = picture_.crowds;
    for (uint32_t x = 0; x < frame_.width; ++x) {
      const Pixel& pixel = pixels_[x];
      if (pixel.parts == 0) continue;
      if (pixel.parts == 1 && pixel.count == 1) {
        picture_.slices.push_back(pixel.only);
        continue;
      }
      const auto busy = static_cast<uint64_t>(std::ceil(pixel.busy * scale_ * full_strength));
      const uint64_t strength =
          holds_levels_ ? pixel.top : std::clamp<uint64_t>(busy, 1, full_strength);
      if (crowds.empty() || crowds.back().x + crowds.back().width != x ||
          crowds.back().name != pixel.name || crowds.back().strength != strength) {
        crowds.push_back({x, 0, pixel.name, strength});
      }
      ++crowds.back().width;
      crowds.back().count += pixel.count;
    }
    return std::move(picture_);
  }

 private:
  struct Pixel {
    double busy = 0;
    int64_t top = -1;
    uint32_t name = 0;
    uint32_t parts = 0;
    uint64_t count = 0;
    Slice only;

    void add(int64_t other_top, uint32_t other_name, uint32_t more) {
      ++parts;
      count += more;
      name = other_top > top ? other_name : name;
      top = std::max(top, other_top);
    }
  };

  // Gives the first and the last pixel their shares of the busy time, and returns them.
  std::pair<size_t, size_t> spread(int64_t start, int64_t end, int64_t busy) {
    const double left = position(start);
    const double right = position(end);
    const size_t first = column(left);
    const size_t last = column(right);
    if (first == last) {
      pixels_[first].busy += static_cast<double>(busy);
    } else {
      const double density = static_cast<double>(busy) / (right - left);
      pixels_[first].busy += density * (static_cast<double>(first) + 1 - left);
      pixels_[last].busy += density * (right - static_cast<double>(last));
    }
    return {first, last};
  }

  double position(int64_t time) const { return static_cast<double>(time - frame_.from) * scale_; }
  size_t column(double x) const {
    return std::clamp<int64_t>(static_cast<int64_t>(x), 0, frame_.width - 1);
  }

  Frame frame_;
  bool holds_levels_;
  double scale_;
  int64_t pixel_time_;
  std::vector<Pixel> pixels_;
  Picture picture_;
};

}  // namespace

Picture paint(const Lane& lane, PageReader& reader, const Frame& frame) {
  const std::span<const Page> pages = lane.pages_in(frame.from, frame.to);
  if (pages.empty()) return {};
  Painter painter(frame, is_level(lane.kind));
  for (const Page& page : pages) {
    if (painter.take(page.summary)) continue;
    for (const Block& block : reader.blocks(page)) {
      if (painter.take(block.summary)) continue;
      for (const Slice& slice : reader.slices(page, block)) painter.take(slice);
    }
  }
  return painter.finish();
}

}  // namespace gputap::view
