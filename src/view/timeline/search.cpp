#include "view/timeline/search.h"

#include <algorithm>
#include <cstring>
#include "support/sorting.h"

namespace gputap::view {

std::vector<uint32_t> find_names(const Timeline& timeline, std::string_view text, bool is_exact) {
  const std::string wanted(text);
  std::vector<uint32_t> ids;
  for (uint32_t id = 0; id < timeline.names.size(); ++id) {
    const Name& name = timeline.names[id];
    if (name.totals.count == 0 || is_level(name.kind)) continue;
    if (is_exact ? name.text == wanted : strcasestr(name.text.c_str(), wanted.c_str()) != nullptr)
      ids.push_back(id);
  }
  sort_largest_first(ids, [&](uint32_t id) { return timeline.names[id].totals.total; });
  return ids;
}

std::optional<Found> find_next(const Timeline& timeline, const std::vector<uint32_t>& names,
                               Position from, bool goes_back) {
  std::vector<bool> wanted(timeline.names.size());
  for (const uint32_t name : names) wanted[name] = true;
  const auto is_wanted = [&](const auto& item) -> bool { return wanted.at(item.name); };
  // What is found narrows the search in the lanes that follow.
  Position low = goes_back ? Position{INT64_MIN} : from;
  Position high = goes_back ? from : Position{INT64_MAX};
  std::optional<Found> best;
  PageReader reader(timeline.file);
  for (uint32_t lane = 0; lane < timeline.lanes.size(); ++lane) {
    const std::span<const Page> pages = timeline.lanes[lane].pages_in(low.start, high.start);
    for (size_t i = 0; i < pages.size() && (!best || best->lane != lane); ++i) {
      const Page& page = pages[goes_back ? pages.size() - 1 - i : i];
      if (std::ranges::none_of(reader.totals(page), is_wanted)) continue;
      reader.for_each_slice(page, low.start, high.start, [&](const Slice& slice) {
        const Position position{slice.start, lane};
        if (!is_wanted(slice) || position <= low || position >= high) return;
        best = {lane, slice};
        (goes_back ? low : high) = position;
      });
    }
  }
  return best;
}

std::optional<Found> find_at(const Timeline& timeline, uint32_t lane, int64_t start) {
  std::optional<Found> found;
  PageReader reader(timeline.file);
  for (const Page& page : timeline.lanes.at(lane).pages_in(start, start)) {
    reader.for_each_slice(page, start, start, [&](const Slice& slice) {
      if (slice.start == start) found = {lane, slice};
    });
  }
  return found;
}

std::vector<NameTotals> add_up(const Timeline& timeline, const std::vector<uint32_t>& lanes,
                               int64_t from, int64_t to) {
  std::vector<NameTotals> totals(timeline.names.size());
  PageReader reader(timeline.file);
  for (const uint32_t id : lanes) {
    const Lane& lane = timeline.lanes.at(id);
    if (is_level(lane.kind)) continue;
    for (const Page& page : lane.pages_in(from, to)) {
      if (page.summary.start >= from && page.summary.end <= to) {
        for (const NameTotals& part : reader.totals(page)) totals.at(part.name).add(part);
        continue;
      }
      reader.for_each_slice(page, from, to, [&](const Slice& slice) {
        const int64_t inside = std::min(slice.end, to) - std::max(slice.start, from);
        if (inside > 0 || slice.duration() == 0)
          totals.at(slice.name).add({slice.name, 1, inside, inside, slice.start});
      });
    }
  }
  for (size_t name = 0; name < totals.size(); ++name) totals[name].name = name;
  std::erase_if(totals, [](const NameTotals& row) { return row.count == 0; });
  sort_largest_first(totals, &NameTotals::total);
  return totals;
}

}  // namespace gputap::view
