#include "view/buffer_json.h"

#include <set>

namespace gputap::view {
namespace {

constexpr uint64_t max_cells_across = 256;
constexpr size_t bin_count = 48;
constexpr double least_shared_part = 0.1;
constexpr size_t max_fields = 256;
constexpr int64_t max_rows = 256;
constexpr size_t max_columns = 16;
// Codes below these are shades.
enum CellCode : uint8_t { infinite_cell = 253, nan_cell, empty_cell };

uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

// One field of each element, in rows, gathered into cells.
struct Grid {
  Grid(const Numbers& numbers, const Query& query)
      : stride(numbers.per_element()),
        field(query.index("field", stride)),
        count(numbers.count() / stride),
        width(std::clamp<int64_t>(query.number("width"), 1, std::max<int64_t>(count, 1))),
        height(std::max<uint64_t>(divide_up(count, width), 1)),
        cell_width(divide_up(width, max_cells_across)),
        cell_height(divide_up(height, max_cells_across)),
        columns(divide_up(width, cell_width)),
        rows(divide_up(height, cell_height)) {}

  size_t cell_of(uint64_t index) const {
    return index / width / cell_height * columns + index % width / cell_width;
  }

  // Calls `visit(index, cell, value)` in order.
  template <typename Visit>
  void for_each(Numbers& numbers, Visit visit) const {
    const uint64_t end = std::min(count, numbers.count() / stride);
    for (uint64_t index = 0; index < end;) {
      const size_t cell = cell_of(index);
      const uint64_t x = index % width;
      const uint64_t last = std::min(end, index + std::min(cell_width - x % cell_width, width - x));
      for (; index < last; ++index) visit(index, cell, numbers.value(index * stride + field));
    }
  }

  uint64_t stride, field, count, width, height, cell_width, cell_height, columns, rows;
};

// Maps values from the min to the max onto 0 to 1.
class Scale {
 public:
  Scale(const wire::Summary& range, double knee)
      : knee_(knee), min_(bend(range.min)), span_(bend(range.max) - min_) {}

  double share(double value) const { return span_ > 0 ? (bend(value) - min_) / span_ : 0.5; }
  double value(double share) const {
    const double bent = min_ + share * span_;
    return knee_ > 0 ? std::sinh(bent) * knee_ : bent * 2;
  }

 private:
  // Logarithmic beyond the knee, if there is one. Halved, the span cannot overflow.
  double bend(double value) const { return knee_ > 0 ? std::asinh(value / knee_) : value / 2; }

  double knee_;
  double min_;
  double span_;
};

Json index_json(uint64_t index) { return index == wire::nowhere ? Json() : Json(index); }

Json side_json(Numbers& numbers, const Grid& grid, const Scale& scale,
               const wire::Summary& summary) {
  struct Cell {
    double sum = 0;
    uint64_t count = 0;
    uint8_t code = 0;
  };
  std::vector<Cell> cells(grid.columns * grid.rows);
  std::array<uint64_t, bin_count> bins{};
  grid.for_each(numbers, [&](uint64_t /*index*/, size_t place, double value) {
    Cell& cell = cells[place];
    if (!std::isfinite(value)) {
      cell.code = std::max<uint8_t>(cell.code, std::isnan(value) ? nan_cell : infinite_cell);
      return;
    }
    const double share = scale.share(value);
    ++bins[std::min(static_cast<size_t>(share * bin_count), bin_count - 1)];
    cell.sum += share;
    ++cell.count;
  });
  Json edges = Json::array();
  for (size_t edge = 0; edge <= bin_count && summary.min <= summary.max; ++edge)
    edges.push_back(present::float_json(scale.value(static_cast<double>(edge) / bin_count)));
  const auto shade = [](const Cell& cell) -> int64_t {
    if (cell.code != 0 || cell.count == 0) return cell.code != 0 ? cell.code : uint8_t{empty_cell};
    return std::lround(cell.sum / static_cast<double>(cell.count) * (infinite_cell - 1));
  };
  const wire::NonFinite& found = summary.non_finite;
  return {{"min", present::float_json(summary.min)},
          {"max", present::float_json(summary.max)},
          {"nans", found.nans},
          {"infinities", found.infinities},
          {"first_non_finite", index_json(std::min(found.first_nan, found.first_infinity))},
          {"edges", edges},
          {"bins", bins},
          {"cells", json_array(cells, shade)}};
}

void watch_differences(BufferPair& pair, const analysis::Watcher& watcher) {
  if (pair.sides.size() == 2)
    analysis::compare(pair.sides[0].side(), pair.sides[1].side(), pair.tolerance, watcher);
}

Json changes_json(BufferPair& pair, const Grid& grid) {
  std::vector<uint8_t> cells(grid.columns * grid.rows);
  uint64_t count = 0;
  uint64_t first = wire::nowhere;
  watch_differences(pair, {[&](uint64_t number) {
                      if (number % grid.stride != grid.field) return;
                      if (count++ == 0) first = number / grid.stride;
                      cells.at(grid.cell_of(number / grid.stride)) = 1;
                    }});
  return {{"changed", count}, {"first_changed", index_json(first)}, {"changed_cells", cells}};
}

}  // namespace

Json buffer_pictures(BufferPair& pair, const Query& query) {
  const Grid grid(pair.sides[0], query);
  std::array<wire::Summary, 2> summaries;
  wire::Summary range;
  double smallest = INFINITY;
  for (size_t side = 0; side < pair.sides.size(); ++side) {
    grid.for_each(pair.sides[side], [&](uint64_t index, size_t /*cell*/, double value) {
      summaries[side].add(value, index);
      if (value != 0 && std::fabs(value) < smallest) smallest = std::fabs(value);
    });
    range.merge(summaries[side]);
  }
  const double largest = std::max(std::fabs(range.min), std::fabs(range.max));
  const bool bends = query.number("log") != 0 && std::isfinite(smallest);
  const double knee = bends ? std::max(smallest, largest * 1e-40) : 0;
  // Sides share a scale unless that would flatten one, as uninitialized memory can.
  const auto scale_for = [&](const wire::Summary& own) {
    const Scale shared(range, knee);
    const double part = shared.share(own.max) - shared.share(own.min);
    return own.min < own.max && part < least_shared_part ? Scale(own, knee) : shared;
  };

  Json json = changes_json(pair, grid);
  json.update({{"count", grid.count},
               {"width", grid.width},
               {"height", grid.height},
               {"cell_width", grid.cell_width},
               {"cell_height", grid.cell_height},
               {"columns", grid.columns},
               {"rows", grid.rows}});
  for (size_t field = 0; field < std::min<size_t>(grid.stride, max_fields); ++field)
    json["fields"].push_back(pair.sides[0].field_name(field));
  for (size_t side = 0; side < pair.sides.size(); ++side)
    json["sides"].push_back(
        side_json(pair.sides[side], grid, scale_for(summaries[side]), summaries[side]));
  return json;
}

Json buffer_rows(BufferPair& pair, const Query& query) {
  const uint64_t stride = pair.sides[0].per_element();
  const uint64_t total = pair.sides[0].count() / stride;
  const uint64_t first = std::clamp<int64_t>(query.number("start"), 0, total);
  const uint64_t end =
      std::min<uint64_t>(total, first + std::clamp<int64_t>(query.number("count"), 0, max_rows));
  // A wide element shows the fields around the one that is looked at.
  const uint64_t first_field = query.index("field", stride) / max_columns * max_columns;
  std::vector<uint64_t> fields(std::min<uint64_t>(stride - first_field, max_columns));
  std::ranges::generate(fields, [next = first_field]() mutable { return next++; });
  std::set<uint64_t> differing;
  watch_differences(pair, {[&](uint64_t number) {
                             if (number % stride - first_field < max_columns)
                               differing.insert(number);
                           },
                           first * stride, end * stride});

  Json rows = Json::array();
  for (uint64_t index = first; index < end; ++index) {
    Json& row = rows.emplace_back(Json{{"index", index}});
    for (const uint64_t field : fields) {
      const uint64_t number = index * stride + field;
      row["changed"].push_back(differing.contains(number));
      for (size_t i = 0; Numbers& side : pair.sides)
        row["sides"][i++].push_back(number < side.count() ? side.text(number) : "");
    }
  }
  const auto name = [&](uint64_t field) { return pair.sides[0].field_name(field); };
  return {{"total", total}, {"fields", json_array(fields, name)}, {"rows", rows}};
}

}  // namespace gputap::view
