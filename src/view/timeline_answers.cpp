#include "view/timeline_answers.h"

#include <algorithm>

#include "view/timeline/picture.h"
#include "view/timeline/search.h"

namespace gputap::view {
namespace {

constexpr int64_t max_width = 8192;
constexpr size_t max_pixels = size_t{1} << 22;
constexpr size_t max_label_bytes = 300;
constexpr size_t max_suggestions = 12;
constexpr size_t max_statistics_rows = 2000;

void write_name(JsonWriter& json, const Name& name, size_t most = SIZE_MAX) {
  json.member("name", std::string_view(name.text).substr(0, most));
  json.member("kind", kind_name(name.kind));
}

void write_totals(JsonWriter& json, const NameTotals& totals) {
  json.member("count", totals.count);
  json.member("total", totals.total);
  json.member("longest", totals.longest);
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

void write_track(JsonWriter& json, const Timeline& timeline, const Track& track) {
  json.member("label", track.label);
  json.member("note", track.note);
  json.member("thread", track.thread);
  json_objects(json, "lanes", track.lanes, [&](uint32_t id) {
    const Lane& lane = timeline.lanes.at(id);
    int64_t top = 0;
    uint64_t count = 0;
    for (const Page& page : lane.pages) {
      top = std::max(top, page.summary.top);
      count += page.summary.count;
    }
    json.member("id", id);
    json.member("kind", kind_name(lane.kind));
    json.member("top", top);
    json.member("count", count);
  });
}

void tracks(JsonWriter& json, const Timeline& timeline, const Query& /*query*/) {
  const auto [start, end] = extent(timeline);
  json.member("start", start);
  json.member("end", end);
  json_objects(json, "groups", timeline.groups, [&](const Group& group) {
    json.member("label", group.label);
    json_objects(json, "tracks", group.tracks,
                 [&](const Track& track) { write_track(json, timeline, track); });
  });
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
    write_name(json, timeline.names[id], max_label_bytes);
  });
}

void write_found(JsonWriter& json, const Timeline& timeline, const std::optional<Found>& found) {
  if (!found) return json.key("slice").null();
  const auto& [lane, slice] = *found;
  json.key("slice").begin_object();
  write_name(json, timeline.names.at(slice.name));
  json.member("lane", lane);
  json.member("start", slice.start);
  json.member("end", slice.end);
  json.member("detail", slice.detail);
  json.member("link_lane", linked_lane(timeline, timeline.lanes[lane], slice));
  json.member("link_start", slice.link_start);
  json.end_object();
}

void slice(JsonWriter& json, const Timeline& timeline, const Query& query) {
  write_found(json, timeline,
              find_at(timeline, query.index("lane", timeline.lanes.size()), query.number("start")));
}

std::vector<uint32_t> wanted_names(const Timeline& timeline, const Query& query) {
  return find_names(timeline, query.text("find"), query.number("exact") != 0);
}

// With the longest slice that matches.
void search(JsonWriter& json, const Timeline& timeline, const Query& query) {
  const std::vector<uint32_t> ids = wanted_names(timeline, query);
  NameTotals all;
  uint32_t longest_lane = 0;
  for (const uint32_t id : ids) {
    if (all.add(timeline.names[id].totals)) longest_lane = timeline.names[id].longest_lane;
  }
  write_totals(json, all);
  json_objects(json, "names", std::span(ids).first(std::min(ids.size(), max_suggestions)),
               [&](uint32_t id) {
                 write_name(json, timeline.names[id]);
                 write_totals(json, timeline.names[id].totals);
               });
  write_found(json, timeline,
              ids.empty() ? std::nullopt : find_at(timeline, longest_lane, all.longest_start));
}

// It goes round at the ends.
void next(JsonWriter& json, const Timeline& timeline, const Query& query) {
  const std::vector<uint32_t> ids = wanted_names(timeline, query);
  const bool goes_back = query.number("back") != 0;
  std::optional<Found> found =
      find_next(timeline, ids, {query.number("start"), query.number("lane", -1)}, goes_back);
  if (!found) found = find_next(timeline, ids, {goes_back ? INT64_MAX : INT64_MIN}, goes_back);
  write_found(json, timeline, found);
}

void statistics(JsonWriter& json, const Timeline& timeline, const Query& query) {
  const auto [start, end] = extent(timeline);
  const std::vector<NameTotals> rows =
      add_up(timeline, query.indices("lanes", timeline.lanes.size()), query.number("from", start),
             query.number("to", end));
  std::map<Kind, NameTotals> kinds;
  for (const NameTotals& row : rows) kinds[timeline.names[row.name].kind].add(row);
  json_objects(json, "kinds", kinds, [&](const auto& entry) {
    json.member("kind", kind_name(entry.first));
    write_totals(json, entry.second);
  });
  json.member("name_count", rows.size());
  json_objects(json, "names", std::span(rows).first(std::min(rows.size(), max_statistics_rows)),
               [&](const NameTotals& row) {
                 write_name(json, timeline.names[row.name]);
                 write_totals(json, row);
               });
}

}  // namespace

Answers timeline_answers(const std::shared_ptr<const Index>& index) {
  const auto answer = [&](auto write) -> Answer {
    return [index, write](const Query& query) {
      return json_object([&](JsonWriter& json) { write(json, index->timeline, query); });
    };
  };
  return {{"overview", [index](const Query& /*query*/) { return index->overview; }},
          {"tracks", answer(tracks)},
          {"picture", answer(picture)},
          {"slice", answer(slice)},
          {"search", answer(search)},
          {"next", answer(next)},
          {"statistics", answer(statistics)}};
}

}  // namespace gputap::view
