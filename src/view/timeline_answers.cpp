#include "view/timeline_answers.h"

#include <algorithm>
#include <ranges>

#include "view/timeline/picture.h"
#include "view/timeline/search.h"

namespace gputap::view {
namespace {

constexpr int64_t max_width = 8192;
constexpr size_t max_pixels = size_t{1} << 22;
constexpr size_t max_label_bytes = 300;
constexpr size_t max_suggestions = 12;
constexpr size_t max_statistics_rows = 2000;

Json totals_json(const NameTotals& totals, Json json) {
  json.update({{"count", totals.count}, {"total", totals.total}, {"longest", totals.longest}});
  return json;
}

Json name_json(const Name& name, const NameTotals& totals) {
  return totals_json(totals, {{"name", name.text}, {"kind", kind_name(name.kind)}});
}

int64_t linked_lane(const Timeline& timeline, const Lane& lane, const Slice& slice) {
  return slice.link_lane == no_lane
             ? -1
             : int64_t{timeline.groups.at(lane.group).first_lane} + slice.link_lane;
}

std::pair<int64_t, int64_t> extent(const Timeline& timeline) {
  int64_t start = INT64_MAX;
  int64_t end = 1;
  for (const Lane& lane : timeline.lanes) {
    if (lane.pages.empty()) continue;
    start = std::min(start, lane.pages.front().summary.start);
    end = std::max(end, lane.pages.back().summary.end);
  }
  return {std::min(start, end - 1), end};
}

Json tracks(const Timeline& timeline, const Query& /*query*/) {
  const auto lane_json = [&](uint32_t id) {
    const Lane& lane = timeline.lanes.at(id);
    int64_t top = 0;
    uint64_t count = 0;
    for (const Page& page : lane.pages) {
      top = std::max(top, page.summary.top);
      count += page.summary.count;
    }
    return Json{{"id", id}, {"kind", kind_name(lane.kind)}, {"top", top}, {"count", count}};
  };
  const auto track_json = [&](const Track& track) {
    return Json{{"label", track.label},
                {"note", track.note},
                {"thread", track.thread},
                {"lanes", json_array(track.lanes, lane_json)}};
  };
  const auto group_json = [&](const Group& group) {
    return Json{{"label", group.label}, {"tracks", json_array(group.tracks, track_json)}};
  };
  const auto [start, end] = extent(timeline);
  return {{"start", start}, {"end", end}, {"groups", json_array(timeline.groups, group_json)}};
}

// Lists are flat, as they are long: six numbers a slice, and five a crowd.
void picture(JsonWriter& json, const Timeline& timeline, const Query& query) {
  const auto [start, end] = extent(timeline);
  const int64_t from = query.number("from", start);
  const Frame frame{
      from, std::max(query.number("to", end), from + 1),
      static_cast<uint32_t>(std::clamp<int64_t>(query.number("width"), 1, max_width))};
  std::vector<uint32_t> lanes = query.indices("lanes", timeline.lanes.size());
  lanes.resize(std::min(lanes.size(), max_pixels / frame.width));
  json.member("from", frame.from);
  json.member("to", frame.to);
  json.member("width", frame.width);
  PageReader reader(timeline.file);
  std::vector<bool> is_used(timeline.names.size());
  std::vector<uint64_t> names;
  const auto write = [&](uint32_t name, std::initializer_list<int64_t> numbers) {
    if (!is_used.at(name)) names.push_back(name);
    is_used[name] = true;
    json.value(name);
    for (const int64_t number : numbers) json.value(number);
  };
  json_objects(json, "lanes", lanes, [&](uint32_t id) {
    const Lane& lane = timeline.lanes[id];
    const Picture picture = paint(lane, reader, frame);
    json.member("id", id);
    json_list(json, "slices", picture.slices, [&](const Slice& slice) {
      const int64_t link = linked_lane(timeline, lane, slice);
      write(slice.name, {slice.start - from, slice.duration(), static_cast<int64_t>(slice.detail),
                         link, link < 0 ? 0 : slice.link_start - slice.start});
    });
    json_list(json, "crowds", picture.crowds, [&](const Crowd& crowd) {
      write(crowd.name, {crowd.x, crowd.width, static_cast<int64_t>(crowd.strength),
                         static_cast<int64_t>(crowd.count)});
    });
  });
  json_objects(json, "names", names, [&](uint64_t id) {
    json.member("id", id);
    json.member("name", std::string_view(timeline.names[id].text).substr(0, max_label_bytes));
    json.member("kind", kind_name(timeline.names[id].kind));
  });
}

Json found_json(const Timeline& timeline, const std::optional<Found>& found) {
  if (!found) return {{"slice", nullptr}};
  const auto& [lane, slice] = *found;
  const Name& name = timeline.names.at(slice.name);
  return {{"slice",
           {{"name", name.text},
            {"kind", kind_name(name.kind)},
            {"lane", lane},
            {"start", slice.start},
            {"end", slice.end},
            {"detail", slice.detail},
            {"link_lane", linked_lane(timeline, timeline.lanes[lane], slice)},
            {"link_start", slice.link_start}}}};
}

Json slice(const Timeline& timeline, const Query& query) {
  return found_json(timeline, find_at(timeline, query.index("lane", timeline.lanes.size()),
                                      query.number("start")));
}

std::vector<uint32_t> wanted_names(const Timeline& timeline, const Query& query) {
  return find_names(timeline, query.text("find"), query.number("exact") != 0);
}

// With the longest slice that matches.
Json search(const Timeline& timeline, const Query& query) {
  const std::vector<uint32_t> ids = wanted_names(timeline, query);
  NameTotals all;
  uint32_t longest_lane = 0;
  for (const uint32_t id : ids) {
    if (all.add(timeline.names[id].totals)) longest_lane = timeline.names[id].longest_lane;
  }
  Json json = found_json(
      timeline, ids.empty() ? std::nullopt : find_at(timeline, longest_lane, all.longest_start));
  json["names"] = json_array(ids | std::views::take(max_suggestions), [&](uint32_t id) {
    return name_json(timeline.names[id], timeline.names[id].totals);
  });
  return totals_json(all, json);
}

// It wraps around at the ends.
Json next(const Timeline& timeline, const Query& query) {
  const std::vector<uint32_t> ids = wanted_names(timeline, query);
  const bool goes_back = query.number("back") != 0;
  std::optional<Found> found =
      find_next(timeline, ids, {query.number("start"), query.number("lane", -1)}, goes_back);
  if (!found) found = find_next(timeline, ids, {goes_back ? INT64_MAX : INT64_MIN}, goes_back);
  return found_json(timeline, found);
}

Json statistics(const Timeline& timeline, const Query& query) {
  const auto [start, end] = extent(timeline);
  const std::vector<NameTotals> rows =
      add_up(timeline, query.indices("lanes", timeline.lanes.size()), query.number("from", start),
             query.number("to", end));
  std::map<Kind, NameTotals> kinds;
  for (const NameTotals& row : rows) kinds[timeline.names[row.name].kind].add(row);
  const auto kind_json = [](const auto& entry) {
    return totals_json(entry.second, {{"kind", kind_name(entry.first)}});
  };
  const auto row_json = [&](const NameTotals& row) {
    return name_json(timeline.names[row.name], row);
  };
  return {{"kinds", json_array(kinds, kind_json)},
          {"name_count", rows.size()},
          {"names", json_array(rows | std::views::take(max_statistics_rows), row_json)}};
}

}  // namespace

Answers timeline_answers(const std::shared_ptr<const Index>& index) {
  const auto answer = [&](auto make) -> Answer {
    return [index, make](const Query& query) { return to_text(make(index->timeline, query)); };
  };
  return {{"overview", [index](const Query& /*query*/) { return index->overview; }},
          {"tracks", answer(tracks)},
          {"picture",
           [index](const Query& query) {
             return json_object([&](JsonWriter& json) { picture(json, index->timeline, query); });
           }},
          {"slice", answer(slice)},
          {"search", answer(search)},
          {"next", answer(next)},
          {"statistics", answer(statistics)}};
}

}  // namespace gputap::view
