#include "att/output/wave_files.h"

#include <fmt/core.h>

#include "att/output/output_file.h"
#include "att/output/profile_files.h"
#include "support/json.h"

namespace gputap::att {

void WaveFiles::add_wave(uint64_t engine, const Wave& wave, const Waits& waits,
                         const Profiler& profiler) {
  if (wave.steps.empty() && wave.timeline.size() < 3) return;  // As rocprofv3 does.
  const auto [cu, simd, slot] = wave.place;
  using std::to_string;
  nlohmann::json& of_slot = names_[to_string(engine)][to_string(simd)][to_string(slot)];
  const size_t instance = of_slot.size();
  const std::string name = fmt::format("se{}_sm{}_sl{}_wv{}.json", engine, simd, slot, instance);
  of_slot[to_string(instance)] = {name, wave.begin, wave.end};
  state_counts_.add(wave);

  OutputFile out(folder_ / name);
  out << fmt::format(R"({{"duration":{0},"name":"SE{1}","num_insts":{2},"num_stitched":{2},)",
                     wave.end - wave.begin, engine, wave.steps.size())
      << fmt::format(R"("wave":{{"begin":{},"cu":{},"end":{},"id":{},"instructions":)", wave.begin,
                     cu, wave.end, instance);
  out.list(wave.steps, [&](const Step& step) {
    out.row(step.time, step.category, step.stall, step.duration, profiler.row_of(step.op));
  });
  out << R"(,"simd":)" << simd << R"(,"slot":)" << slot << R"(,"timeline":)";
  out.list(wave.timeline, [&](const StateSpan& span) { out.row(span.state, span.duration); });
  out << R"(,"waitcnt":)";
  out.list(waits.retirements(), [&](const Waits::Retirement& retirement) {
    out << "[" << profiler.row_of(retirement.wait) << ",";
    out.list(waits.retired_by(retirement), [&](OpId op) { out.row(profiler.row_of(op), 0); });
    out << "]";
  });
  (out << "}}").flush();
}

void WaveFiles::add_stream(uint64_t engine, StreamResult result) {
  generation_ = std::max(generation_, result.generation);
  if (!result.occupancy.empty()) occupancy_[engine] = std::move(result.occupancy);
  if (result.counters.empty()) return;
  OutputFile out(folder_ / fmt::format("se{}_perfcounter.json", engine));
  out << R"({"data":)";
  out.list(result.counters, [&](const CounterSample& sample) {
    const auto [first, second, third, fourth] = sample.values;
    out.row(sample.time, first, second, third, fourth, sample.cu, sample.bank);
  });
  (out << "}").flush();
}

void WaveFiles::write_occupancy(Code& code) const {
  std::map<CodeAddress, size_t> kernels{{CodeAddress{}, 0}};  // Their numbers, by start address.
  OutputFile out(folder_ / "occupancy.json");
  out << "{";
  for (const auto& [engine, events] : occupancy_) {
    out << fmt::format(R"("{}":)", engine);
    out.list(events, [&](const OccupancyEvent& event) {
      const size_t kernel = kernels.try_emplace(event.entry, kernels.size()).first->second;
      out.row(event.time, event.place.cu, event.place.simd, event.place.slot, event.is_start,
              kernel);
    });
    out << ",";
  }
  nlohmann::json names;
  for (const auto& [entry, number] : kernels) {
    const CodeAddress place = number == 0 ? entry : code.locate(entry);
    const std::string symbol = code.symbol_at(place);
    names[std::to_string(number)] =
        symbol.empty() ? fmt::format("{} / {:#x}", place.module, place.address) : symbol;
  }
  out << R"("dispatches":)" << to_text(names) << R"(,"version":")" << format_version;
  (out << R"("})").flush();
}

void WaveFiles::finish(Code& code) {
  state_counts_.write(folder_);
  write_occupancy(code);
  const nlohmann::json index = {{"counter_names", nlohmann::json::array()},
                                {"gfxip", generation_},
                                {"gfxv", generation_ <= 9 ? "vega" : "navi"},
                                {"global_begin_time", 0},
                                {"version", format_version},
                                {"wave_filenames", std::move(names_)}};
  (OutputFile(folder_ / "filenames.json") << to_text(index)).flush();
}

}  // namespace gputap::att
