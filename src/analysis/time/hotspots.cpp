#include "analysis/time/hotspots.h"

#include "binary/demangle.h"
#include "model/catalog.h"
#include "model/cpu_profile.h"
#include "support/sorting.h"
#include "trace/record_merger.h"

namespace gputap::analysis {
namespace {

void add(Heat& sum, const Heat& part) {
  sum.weight += part.weight;
  sum.hits += part.hits;
  for (const auto& [reason, count] : part.stalls) sum.stalls[reason] += count;
}

template <typename Item>
void hottest_first(std::vector<Item>& items) {
  sort_largest_first(items, [](const Item& item) { return item.heat.weight; });
}

void add_caller(HotLine& line, std::span<const model::SourceLine> source, const Heat& heat) {
  if (source.empty() || source.front().file == source.back().file) return;
  const model::SourceLine& own =
      *std::ranges::find(source, source.back().file, &model::SourceLine::file);
  const auto known = std::ranges::find(line.callers, own, &HotCaller::source);
  add(known != line.callers.end() ? known->heat
                                  : line.callers.emplace_back(HotCaller{{}, own}).heat,
      heat);
}

void add_gpu_samples(model::SampledProfile& profile, const trace::ProcessFiles& files,
                     const std::vector<std::string>& patterns) {
  trace::ProcessReader reader(files);
  model::Catalog catalog(
      model::Notes(reader.notes()), [&]() -> trace::ProcessReader& { return reader; }, "");
  trace::RecordMerger(reader).read(UINT64_MAX, [&](uint32_t, const trace::Record& record) {
    if (wire::use_of(record.type) == wire::FactUse::catalog) catalog.add(record);
    return true;
  });
  profile.remarks.insert(catalog.notices.begin(), catalog.notices.end());
  for (const auto& tracker : catalog.trackers) tracker->add_samples(profile, patterns);
  if (!reader.integrity().is_whole())
    profile.remarks.insert("parts of the trace are missing; 'gputap report' says which");
}

}  // namespace

model::SampledProfile read_samples(model::Trace& trace, const std::vector<std::string>& patterns) {
  model::SampledProfile profile;
  model::CpuProfile cpu(profile);
  for (const trace::ProcessFiles& files : trace.directory().processes()) {
    add_gpu_samples(profile, files, patterns);
    model::CpuSamples samples(files, trace.start_ns());
    cpu.add(samples, patterns);
  }
  cpu.finish();
  return profile;
}

std::vector<HotFunction> rank_hotspots(const model::SampledProfile& profile) {
  std::vector<HotFunction> functions;
  for (const model::ProfiledFunction& function : profile.code.functions) {
    HotFunction hot;
    hot.name = function.symbol.empty() ? "(unnamed code)" : binary::demangled_name(function.symbol);
    hot.function = &function;
    std::map<model::SourceLine, HotLine> lines;
    for (const model::ProfiledInstruction& instruction : function.instructions) {
      const model::InstructionCost& cost = instruction.cost;
      if (cost.hits == 0) continue;
      Heat heat{cost.latency, cost.hits};
      if (const auto stalls = profile.stalls.find(instruction.place);
          stalls != profile.stalls.end())
        heat.stalls = stalls->second;
      HotLine& line =
          lines[instruction.source.empty() ? model::SourceLine{} : instruction.source[0]];
      add(hot.heat, heat);
      add(line.heat, heat);
      add_caller(line, instruction.source, heat);
      line.instructions.push_back({std::move(heat), &instruction});
    }
    for (auto& [source, line] : lines) {
      line.source = source;
      hottest_first(line.instructions);
      hottest_first(line.callers);
      hot.lines.push_back(std::move(line));
    }
    hottest_first(hot.lines);
    if (!hot.lines.empty()) functions.push_back(std::move(hot));
  }
  hottest_first(functions);
  std::map<std::string_view, std::vector<HotFunction*>> by_name;
  for (HotFunction& function : functions) by_name[function.name].push_back(&function);
  for (const auto& [name, copies] : by_name) {
    for (size_t i = 0; copies.size() > 1 && i < copies.size(); ++i) copies[i]->copy = i + 1;
  }
  return functions;
}

}  // namespace gputap::analysis
