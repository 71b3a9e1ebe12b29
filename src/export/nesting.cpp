#include "export/nesting.h"

#include <algorithm>

namespace gputap::exporting {
namespace {

constexpr size_t remembered = 2048;

}  // namespace

bool Nesting::place(int64_t& start, int64_t end, model::RangePath open) {
  if (!outermost_.empty() && outermost_.back().end > start) {
    if (outermost_.back().end > end) return false;
    const auto first_after = [&](int64_t time) {
      return std::ranges::upper_bound(outermost_, time, {}, &Span::end);
    };
    const int64_t moved = first_after(start)->start == start ? start - 1 : start;
    const auto inside = first_after(moved);
    if (inside->start <= moved) return false;
    start = moved;
    outermost_.erase(inside, outermost_.end());
  }
  outermost_.push_back({start, end});
  if (outermost_.size() >= 2 * remembered) forget_oldest(open);
  return true;
}

// Joins them, which can only make `place` refuse more, but keeps the gaps where open ranges began.
void Nesting::forget_oldest(model::RangePath open) {
  auto last = outermost_.begin();
  const auto newest = last + remembered;
  for (auto span = last + 1; span != newest; ++span) {
    while (!open.empty() && open.front().start < last->end) open = open.subspan(1);
    if (!open.empty() && open.front().start <= span->start) (++last)->start = span->start;
    last->end = span->end;
  }
  outermost_.erase(last + 1, newest);
}

}  // namespace gputap::exporting
