#include "inject/values/pieces.h"

#include "inject/values/scanning.h"

namespace gputap::inject {

PieceSummary summarize_piece(const wire::Layout& layout, const Rows& rows, Word start,
                             const char* before, const char* bytes, size_t size) {
  PieceSummary piece;
  rows.for_each(start, start + size, [&](Word first, Word end) {
    const size_t at = first - start;
    const wire::Summary row = scanner().summarize(layout, first, bytes + at, end - first);
    piece.summary.merge(row);
    piece.fresh.merge(
        before == nullptr || row.non_finite.count() == 0
            ? row.non_finite
            : wire::fresh_non_finite(layout, first, before + at, bytes + at, end - first));
  });
  return piece;
}

}  // namespace gputap::inject
