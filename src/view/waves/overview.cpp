#include <fmt/format.h>

#include "att/problems.h"
#include "binary/demangle.h"
#include "support/text.h"
#include "view/waves/dispatch.h"

namespace gputap::view {
namespace {

// rocprofv3's table of kernels covers the whole run, so only the waves tell which of them ran here.
std::set<std::string> entries_of_waves(const WaveFolder& folder) {
  constexpr size_t kernel_column = 5;
  simdjson::dom::parser parser;
  const JsonValue occupancy = folder.parse(WaveFolder::occupancy_name, parser);
  std::set<int64_t> ids;
  for_each_numbered(occupancy, [&](int64_t /*engine*/, const JsonValue& rows) {
    for_each_item(rows, [&](const JsonValue& row) { ids.insert(number(row.at(kernel_column))); });
  });
  std::set<std::string> entries;
  for_each_numbered(occupancy["dispatches"], [&](int64_t id, const JsonValue& entry) {
    if (id != 0 && ids.contains(id)) entries.emplace(text(entry));
  });
  return entries;
}

std::vector<std::string> missing_files(const WaveFolder& folder, const WaveCounts& counts,
                                       bool is_sampled) {
  std::vector<std::string> missing;
  const auto need = [&](std::string_view name, std::string_view content) {
    if (!folder.has(name)) missing.push_back(fmt::format("{}, with {}", name, content));
  };
  need(WaveFolder::code_name, "the instructions and their costs");
  need(WaveFolder::index_name, "the list of traced waves");
  if (!is_sampled) need(WaveFolder::occupancy_name, "the waves of all compute units");
  if (counts.missing != 0) missing.push_back("the files of " + count_text(counts.missing, "wave"));
  return missing;
}

std::vector<std::string> problems_of(const WaveFolder& folder, const std::string& name,
                                     const WaveCounts& counts, bool is_sampled) {
  std::vector<std::string> problems;
  simdjson::dom::parser parser;
  for_each_item(folder.parse(att::problems_file, parser),
                [&](const JsonValue& problem) { problems.emplace_back(text(problem)); });
  // rocprofv3 keeps no record of a stream that was cut.
  if (problems.empty() && counts.ended < counts.started) {
    problems.push_back(
        fmt::format("{} ends before {} did, so the counts are too low; trace again with a larger "
                    "--att-buffer-size",
                    name, count_text(counts.started - counts.ended, "wave")));
  }
  for (const std::string& what : missing_files(folder, counts, is_sampled))
    problems.push_back(fmt::format("{} lacks {}; copy or decode it again", name, what));
  const bool are_waves_known =
      !is_sampled && counts.missing == 0 && folder.has(WaveFolder::index_name);
  if (are_waves_known || counts.instructions != 0) {
    if (auto problem = att::instruction_problem(name, counts.instructions, counts.unmatched))
      problems.push_back(std::move(*problem));
  }
  return problems;
}

std::string waves_text(const WaveCounts& counts) {
  const std::string instructions = count_text(counts.instructions, "instruction");
  if (counts.started == 0)
    return fmt::format("{}, with {}", count_text(counts.traced, "traced wave"), instructions);
  return fmt::format("{}, {} of them traced, with {}", count_text(counts.started, "wave"),
                     count_text(counts.traced), instructions);
}

}  // namespace

std::set<std::string> kernels_in(const WaveFolder& folder, const model::InstructionProfile* code) {
  std::set<std::string> kernels = entries_of_waves(folder);
  // Where waves start past a function's first instruction, the table has "OBJECT / 0xADDRESS".
  const auto is_address = [](const std::string& entry) {
    return entry.find(" / 0x") != std::string::npos;
  };
  const bool has_entries = !kernels.empty();
  if (has_entries && std::ranges::none_of(kernels, is_address)) return kernels;
  const model::InstructionProfile read =
      code == nullptr ? read_code(folder).code : model::InstructionProfile{};
  for (const model::ProfiledFunction& function : (code != nullptr ? *code : read).functions) {
    if (function.symbol.empty()) continue;
    bool is_kernel = !has_entries && model::total_cost(function).hits != 0;
    for (const model::ProfiledInstruction& instruction : function.instructions) {
      const auto [module, address] = instruction.place;
      is_kernel |= kernels.erase(fmt::format("{} / {:#x}", module, address)) != 0;
    }
    if (is_kernel) kernels.insert(function.symbol);
  }
  return kernels;
}

std::string kernels_text(const std::set<std::string>& symbols) {
  std::set<std::string> names;
  for (const std::string& symbol : symbols) names.insert(binary::demangled_name(symbol));
  return fmt::to_string(fmt::join(names, ", "));
}

DispatchOverview overview_of(const WaveFolder& folder, const std::string& name,
                             const WaveCounts& counts, const model::InstructionProfile& code) {
  uint64_t hits = 0;
  for (const model::ProfiledFunction& function : code.functions)
    hits += model::total_cost(function).hits;
  simdjson::dom::parser parser;
  bool is_sampled = false;
  is_sampled = folder.parse(WaveFolder::index_name, parser)["pc_sampling"].get(is_sampled) ==
                   simdjson::SUCCESS &&
               is_sampled && counts.traced + counts.missing == 0;
  const bool has_waves = counts.started + counts.traced != 0;
  return {kernels_text(kernels_in(folder, &code)),
          has_waves ? waves_text(counts)
                    : count_text(hits, is_sampled ? "sample" : "hit") + ", and no waves",
          problems_of(folder, name, counts, is_sampled), has_waves};
}

std::string DispatchOverview::json() const {
  return json_object([&](JsonWriter& json) {
    json.member("unit", "cycles");
    json.member("title", title);
    json.member("headline", headline);
    json.key("has_waves").boolean(has_waves);
    json_list(json, "problems", problems, [&](const std::string& line) { json.value(line); });
  });
}

}  // namespace gputap::view
