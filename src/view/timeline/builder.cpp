#include "view/timeline/builder.h"

#include <algorithm>

namespace gputap::view {
namespace {

constexpr size_t max_exact_names = 200'000;
// Bounds what a group with very many threads holds.
constexpr size_t max_reserved_slices = size_t{1} << 20;

std::string without_numbers(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit || !pattern.ends_with('#')) pattern += is_digit ? '#' : c;
  }
  return pattern;
}

}  // namespace

std::optional<uint32_t> TimelineBuilder::find_name(Kind kind, std::string_view text, size_t limit) {
  auto& ids = ids_[kind];
  const auto found = ids.lower_bound(text);
  if (found != ids.end() && found->first == text) return found->second;
  if (ids.size() >= limit) return std::nullopt;
  names_.push_back({kind});
  return ids.emplace_hint(found, text, names_.size() - 1)->second;
}

uint32_t TimelineBuilder::name(Kind kind, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  return *find_name(kind, text, SIZE_MAX);
}

uint32_t TimelineBuilder::folded_name(Kind kind, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  std::optional<uint32_t> id = find_name(kind, text, max_exact_names);
  if (!id) id = find_name(kind, without_numbers(text), 2 * max_exact_names);
  return id ? *id : *find_name(kind, "(one of too many names)", SIZE_MAX);
}

uint64_t TimelineBuilder::append(const PageEncoder& page, size_t group, uint32_t lane) {
  std::unique_lock lock(mutex_);
  for (const NameTotals& totals : page.totals()) {
    Entry& entry = names_[totals.name];
    if (entry.totals.add(totals)) entry.longest_in = {group, lane};
  }
  const uint64_t offset = std::exchange(size_, size_ + page.bytes().size());
  lock.unlock();
  file_.write_at(offset, page.bytes());
  return offset;
}

Timeline TimelineBuilder::finish() && {
  Timeline timeline{std::move(file_), size_};
  for (auto& [group, lanes] : groups_) {
    group.first_lane = timeline.lanes.size();
    for (Track& track : group.tracks) {
      for (uint32_t& lane : track.lanes) lane += group.first_lane;
    }
    std::ranges::move(lanes, std::back_inserter(timeline.lanes));
    timeline.groups.push_back(std::move(group));
  }
  timeline.names.resize(names_.size());
  for (auto& [kind, ids] : ids_) {
    while (!ids.empty()) {
      auto node = ids.extract(ids.begin());
      const Entry& entry = names_[node.mapped()];
      const auto [group, lane] = entry.longest_in;
      // A name that no slice has points at group 0, and there may be none.
      const uint32_t first_lane = timeline.groups.empty() ? 0 : timeline.groups[group].first_lane;
      timeline.names[node.mapped()] = {std::move(node.key()), kind, entry.totals,
                                       first_lane + lane};
    }
  }
  return timeline;
}

uint32_t GroupBuilder::add_lane(Kind kind) {
  lanes_.push_back({kind, static_cast<uint32_t>(index_)});
  open_.emplace_back();
  return lanes_.size() - 1;
}

void GroupBuilder::make_room(uint32_t lane) {
  if (open_[lane].size() >= page_slices) return flush(lane);
  if (reserved_ >= std::max(max_reserved_slices, 16 * lanes_.size())) {
    for (uint32_t each = 0; each < lanes_.size(); ++each) {
      flush(each);
      open_[each].shrink_to_fit();
    }
    reserved_ = 0;
  }
  const size_t more = std::max<size_t>(open_[lane].size(), 4);
  open_[lane].reserve(open_[lane].size() + more);
  reserved_ += more;
}

void GroupBuilder::flush(uint32_t lane) {
  if (open_[lane].empty()) return;
  Page page = encoder_.encode(open_[lane], is_level(lanes_[lane].kind));
  page.offset = timeline_.append(encoder_, index_, lane);
  lanes_[lane].pages.push_back(page);
  open_[lane].clear();
}

void GroupBuilder::finish(std::string label, std::vector<Track> tracks) {
  for (uint32_t lane = 0; lane < lanes_.size(); ++lane) flush(lane);
  std::erase_if(tracks, [](const Track& track) { return track.lanes.empty(); });
  timeline_.groups_[index_] = {{std::move(label), 0, std::move(tracks)}, std::move(lanes_)};
}

void Level::set(int64_t time, uint64_t value) {
  current_.end = std::max(time, current_.start);
  if (current_.detail != 0) {
    if (track_.lanes.empty()) track_.lanes = {group_.add_lane(kind_)};
    group_.add(track_.lanes[0], current_);
  }
  current_.start = current_.end;
  current_.detail = value;
}

Track Level::finish(int64_t end) {
  set(end, 0);
  return track_;
}

}  // namespace gputap::view
