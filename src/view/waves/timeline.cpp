#include <fmt/core.h>

#include <algorithm>

#include "att/wave.h"
#include "view/timeline/builder.h"
#include "view/trace_index.h"
#include "view/waves/dispatch.h"

namespace gputap::view {
namespace {

constexpr std::array state_names{"empty", "idle", "executing", "waiting", "stalled"};

struct WaveFile {
  std::array<int64_t, 2> simd_and_slot;
  int64_t begin;
  std::string name;
  auto operator<=>(const WaveFile&) const = default;
};

struct Engine {
  std::vector<WaveFile> waves;
  JsonValue occupancy;
};

// For a folder without its index. A slot's waves are numbered in the order in which they ran.
void add_wave_files(std::map<int64_t, Engine>& engines, const WaveFolder& folder) {
  for (const auto& [name, place] : folder.wave_files()) {
    const auto [engine, simd, slot, instance] = place;
    engines[engine].waves.push_back({{simd, slot}, instance, name});
  }
}

std::map<int64_t, Engine> find_engines(const JsonValue& names, const JsonValue& occupancy) {
  std::map<int64_t, Engine> engines;
  for_each_numbered(names["wave_filenames"], [&](int64_t engine, const JsonValue& simds) {
    for_each_numbered(simds, [&](int64_t simd, const JsonValue& slots) {
      for_each_numbered(slots, [&](int64_t slot, const JsonValue& waves) {
        for_each_numbered(waves, [&](int64_t /*instance*/, const JsonValue& wave) {
          engines[engine].waves.push_back(
              {{simd, slot}, number(wave.at(1)), std::string(text(wave.at(0)))});
        });
      });
    });
  });
  for_each_numbered(occupancy, [&](int64_t engine, const JsonValue& events) {
    engines[engine].occupancy = events;
  });
  return engines;
}

class WaveIndexer {
 public:
  WaveIndexer(const WaveFolder& folder, TimelineBuilder& timeline, WaveCounts& counts)
      : folder_(folder),
        timeline_(timeline),
        counts_(counts),
        unknown_{.name = timeline.name(Kind::instruction, "(unknown instruction)")} {
    for (size_t i = 0; i < states_.size(); ++i)
      states_[i] = timeline.name(Kind::state, state_names[i]);
    for_each_item(folder.parse(WaveFolder::code_name, parser_)["code"], [&](const JsonValue& row) {
      // Without a label in front, the first row has the number 1.
      if (rows_.empty() && number(row.at(2)) == 1) rows_.push_back(unknown_);
      const std::string_view instruction = text(row.at(0));
      rows_.push_back(instruction.starts_with("; ")
                          ? unknown_
                          : Slice{.name = timeline.name(Kind::instruction, instruction),
                                  .detail = static_cast<uint64_t>(number(row.at(5)))});
    });
  }

  // The whole engine's first, and then each compute unit's.
  std::vector<Track> add_occupancy(GroupBuilder& group, const JsonValue& rows) {
    enum Column : uint8_t { time, unit, is_start = 4 };
    std::vector<std::array<int64_t, 3>> events;
    for_each_item(rows, [&](const JsonValue& row) {
      events.push_back({number(row.at(time)), number(row.at(unit)), number(row.at(is_start))});
    });
    std::ranges::stable_sort(events, {}, [](const auto& event) { return event[0]; });
    std::map<int64_t, Level> levels;
    for (const auto& [when, where, starts] : events) {
      for (const int64_t key : {int64_t{-1}, where}) {
        if (!levels.contains(key))
          levels.try_emplace(key, timeline_, group, Kind::count,
                             key < 0 ? "Waves in flight" : fmt::format("Waves on CU {}", key));
        Level& level = levels.at(key);
        level.set(when, starts != 0 ? level.value() + 1 : std::max<uint64_t>(level.value(), 1) - 1);
      }
      ++(starts != 0 ? counts_.started : counts_.ended);
    }
    std::vector<Track> tracks;
    tracks.reserve(levels.size());
    for (auto& [key, level] : levels) tracks.push_back(level.finish(events.back()[0]));
    return tracks;
  }

  // Waves that followed each other in one slot.
  Track add_slot(GroupBuilder& group, std::span<const WaveFile> waves) {
    const auto [simd, slot] = waves[0].simd_and_slot;
    Track track{fmt::format("SIMD {} slot {}", simd, slot),
                "",
                {group.add_lane(Kind::state), group.add_lane(Kind::instruction)}};
    int64_t states_end = 0;
    std::optional<Slice> held;
    for (const WaveFile& file : waves) {
      const JsonValue wave = folder_.try_parse(file.name, parser_)["wave"];
      ++(wave.is_object() ? counts_.traced : counts_.missing);
      if (wave.is_object()) track.note = fmt::format("CU {}", number(wave["cu"]));
      add_states(group, track.lanes[0], wave, states_end);
      add_instructions(group, track.lanes[1], wave, held);
    }
    if (held) group.add(track.lanes[1], *held);
    return track;
  }

 private:
  void add_states(GroupBuilder& group, uint32_t lane, const JsonValue& wave, int64_t& end) {
    int64_t time = number(wave["begin"]);
    for_each_item(wave["timeline"], [&](const JsonValue& span) {
      const size_t state = number(span.at(0));
      const int64_t start = std::max(time, end);
      time = std::min(time + number(span.at(1)), INT64_MAX / 4);
      if (state != 0 && state < states_.size() && time > start)
        group.add(lane, {start, end = time, states_[state]});
    });
  }

  // An instruction may still run when the next is issued, and is then shown up to there.
  void add_instructions(GroupBuilder& group, uint32_t lane, const JsonValue& wave,
                        std::optional<Slice>& held) {
    enum Column : uint8_t { time, category, duration = 3, row };
    for_each_item(wave["instructions"], [&](const JsonValue& step) {
      const size_t index = number(step.at(row));
      Slice slice = index < rows_.size() ? rows_[index] : unknown_;
      slice.start = std::max(number(step.at(time)), held ? held->start : 0);
      slice.end = slice.start + number(step.at(duration));
      if (held) {
        held->end = std::min(held->end, slice.start);
        group.add(lane, *held);
      }
      held = slice;
      // The decoder gives row 0 to what it cannot match, and to a context switch.
      if (number(step.at(category)) == static_cast<int64_t>(att::Category::context_switch)) return;
      ++counts_.instructions;
      counts_.unmatched += index == 0 ? 1 : 0;
    });
  }

  const WaveFolder& folder_;
  simdjson::dom::parser parser_;
  TimelineBuilder& timeline_;
  WaveCounts& counts_;
  Slice unknown_;
  std::array<uint32_t, state_names.size()> states_{};
  std::vector<Slice> rows_;
};

}  // namespace

Timeline index_waves(const WaveFolder& folder, Loading& loading, WaveCounts& counts) {
  std::array<simdjson::dom::parser, 2> parsers;
  const JsonValue occupancy = folder.parse(WaveFolder::occupancy_name, parsers[0]);
  std::map<int64_t, Engine> engines =
      find_engines(folder.parse(WaveFolder::index_name, parsers[1]), occupancy);
  if (!folder.has(WaveFolder::index_name)) add_wave_files(engines, folder);
  TimelineBuilder timeline(scratch_file(), engines.size());
  WaveIndexer indexer(folder, timeline, counts);
  size_t index = 0;
  for (auto& [id, engine] : engines) {
    GroupBuilder group(timeline, index++);
    std::vector<Track> tracks = indexer.add_occupancy(group, engine.occupancy);
    std::vector<Track> slots;
    std::ranges::sort(engine.waves);
    for (auto first = engine.waves.begin(); first != engine.waves.end();) {
      const auto last = std::ranges::upper_bound(engine.waves, first->simd_and_slot, {},
                                                 &WaveFile::simd_and_slot);
      slots.push_back(indexer.add_slot(group, {first, last}));
      loading.advance(static_cast<double>(last - first) /
                      static_cast<double>(engine.waves.size() * engines.size()));
      first = last;
    }
    tracks.insert(tracks.begin() + (tracks.empty() ? 0 : 1), slots.begin(), slots.end());
    group.finish(fmt::format("Shader engine {}", id), std::move(tracks));
  }
  return std::move(timeline).finish();
}

}  // namespace gputap::view
