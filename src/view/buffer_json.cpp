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
// A cell is a shade below these.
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

// From the least value to the greatest as from 0 to 1.
class Scale {
 public:
  Scale(const wire::Summary& range, double knee)
      : knee_(knee), least_(bend(range.least)), span_(bend(range.greatest) - least_) {}

  double share(double value) const { return span_ > 0 ? (bend(value) - least_) / span_ : 0.5; }
  double value(double share) const {
    const double bent = least_ + share * span_;
    return knee_ > 0 ? std::sinh(bent) * knee_ : bent * 2;
  }

 private:
  // Logarithmic beyond the knee, if there is one. Halved, the span cannot overflow.
  double bend(double value) const { return knee_ > 0 ? std::asinh(value / knee_) : value / 2; }

  double knee_;
  double least_;
  double span_;
};

void write_index(JsonWriter& json, std::string_view key, uint64_t index) {
  json.key(key);
  index == wire::nowhere ? json.null() : json.value(index);
}

void write_side(JsonWriter& json, Numbers& numbers, const Grid& grid, const Scale& scale,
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
  json.member("min", summary.least);
  json.member("max", summary.greatest);
  json.member("nans", summary.non_finite.nans);
  json.member("infinities", summary.non_finite.infinities);
  write_index(json, "first_non_finite",
              std::min(summary.non_finite.first_nan, summary.non_finite.first_infinity));
  json.key("edges").begin_array();
  for (size_t edge = 0; edge <= bin_count && summary.least <= summary.greatest; ++edge)
    json.value(scale.value(static_cast<double>(edge) / bin_count));
  json.end_array();
  json_list(json, "bins", bins, [&](uint64_t count) { json.value(count); });
  json_list(json, "cells", cells, [&](const Cell& cell) {
    if (cell.code != 0 || cell.count == 0)
      return json.value(int64_t{cell.code != 0 ? cell.code : uint8_t{empty_cell}});
    json.value(std::lround(cell.sum / static_cast<double>(cell.count) * (infinite_cell - 1)));
  });
}

void watch_differences(BufferPair& pair, const analysis::Watcher& watcher) {
  if (pair.sides.size() == 2)
    analysis::compare(pair.sides[0].side(), pair.sides[1].side(), pair.tolerance, watcher);
}

void write_differences(JsonWriter& json, BufferPair& pair, const Grid& grid) {
  std::vector<uint8_t> cells(grid.columns * grid.rows);
  uint64_t count = 0;
  uint64_t first = wire::nowhere;
  watch_differences(pair, {[&](uint64_t number) {
                      if (number % grid.stride != grid.field) return;
                      if (count++ == 0) first = number / grid.stride;
                      cells.at(grid.cell_of(number / grid.stride)) = 1;
                    }});
  json.member("changed", count);
  write_index(json, "first_changed", first);
  json_list(json, "changed_cells", cells, [&](uint8_t cell) { json.value(uint64_t{cell}); });
}

void write_fields(JsonWriter& json, const Numbers& numbers, size_t most) {
  json.key("fields").begin_array();
  for (size_t field = 0; field < std::min(numbers.per_element(), most); ++field)
    json.value(numbers.field_name(field));
  json.end_array();
}

}  // namespace

void write_buffer_pictures(JsonWriter& json, BufferPair& pair, const Query& query) {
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
  const double largest = std::max(std::fabs(range.least), std::fabs(range.greatest));
  const bool bends = query.number("log") != 0 && std::isfinite(smallest);
  const double knee = bends ? std::max(smallest, largest * 1e-40) : 0;
  // Sides share a scale unless that would flatten one, as an allocator's leftovers do.
  const auto scale_for = [&](const wire::Summary& own) {
    const Scale shared(range, knee);
    const double part = shared.share(own.greatest) - shared.share(own.least);
    return own.least < own.greatest && part < least_shared_part ? Scale(own, knee) : shared;
  };

  write_fields(json, pair.sides[0], max_fields);
  for (const auto& [key, value] : {std::pair{"count", grid.count},
                                   {"width", grid.width},
                                   {"height", grid.height},
                                   {"cell_width", grid.cell_width},
                                   {"cell_height", grid.cell_height},
                                   {"columns", grid.columns},
                                   {"rows", grid.rows}}) {
    json.member(key, value);
  }
  json.key("sides").begin_array();
  for (size_t side = 0; side < pair.sides.size(); ++side) {
    json.begin_object();
    write_side(json, pair.sides[side], grid, scale_for(summaries[side]), summaries[side]);
    json.end_object();
  }
  json.end_array();
  write_differences(json, pair, grid);
}

void write_buffer_rows(JsonWriter& json, BufferPair& pair, const Query& query) {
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

  json.member("total", total);
  json_list(json, "fields", fields,
            [&](uint64_t field) { json.value(pair.sides[0].field_name(field)); });
  json.key("rows").begin_array();
  for (uint64_t index = first; index < end; ++index) {
    json.begin_object();
    json.member("index", index);
    json.key("sides").begin_array();
    for (Numbers& side : pair.sides) {
      json.begin_array();
      for (const uint64_t field : fields) {
        const uint64_t number = index * stride + field;
        json.value(number < side.count() ? side.text(number) : "");
      }
      json.end_array();
    }
    json.end_array();
    json_list(json, "changed", fields,
              [&](uint64_t field) { json.boolean(differing.contains(index * stride + field)); });
    json.end_object();
  }
  json.end_array();
}

}  // namespace gputap::view
