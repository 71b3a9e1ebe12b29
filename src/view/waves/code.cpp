#include "att/conversion.h"
#include "view/waves/dispatch.h"

namespace gputap::view {

void read_snapshots(const WaveFolder& folder, model::SampledProfile& profile) {
  simdjson::dom::parser parser;
  const JsonValue snapshots = folder.parse("snapshots.json", parser);
  for (auto& [file, source] : profile.sources) {
    JsonValue node = snapshots;
    for (const std::filesystem::path& part : std::filesystem::path(file))
      node = node[part.native()];
    source = folder.read(text(node));
  }
}

model::SampledProfile read_code(const WaveFolder& folder) {
  enum Column : uint8_t { isa, source = 3, module, address, hits, latency, stall, idle };
  simdjson::dom::parser parser;
  const JsonValue code = folder.parse(WaveFolder::code_name, parser);
  model::SampledProfile profile;
  std::vector<model::ProfiledFunction>& functions = profile.code.functions;
  bool has_latencies = false;
  for_each_item(code["code"], [&](const JsonValue& row) {
    const auto figure = [&](Column column) -> uint64_t { return number(row.at(column)); };
    const model::CodeAddress place{figure(module), figure(address)};
    const std::string instruction(text(row.at(isa)));
    const bool is_label = instruction.starts_with("; ");
    if (is_label || functions.empty())
      functions.push_back({place, is_label ? instruction.substr(2) : ""});
    if (is_label) return;
    const model::ProfiledInstruction& added = functions.back().instructions.emplace_back(
        model::ProfiledInstruction{place,
                                   instruction,
                                   model::parse_source_text(text(row.at(source))),
                                   {figure(hits), figure(latency), figure(stall), figure(idle)}});
    profile.stalls[place]["stalled"] = added.cost.stall;
    has_latencies |= added.cost.latency != 0;
    for (const model::SourceLine& frame : added.source) profile.sources.try_emplace(frame.file);
  });
  for (model::ProfiledFunction& function : functions) {
    // Samples may have no cycles, and then each weighs the same.
    for (model::ProfiledInstruction& instruction : function.instructions) {
      if (!has_latencies) instruction.cost.latency = instruction.cost.hits;
    }
    if (model::cost_by_line(function).empty())
      profile.line_advice[function.symbol] = att::line_advice;
  }
  return profile;
}

}  // namespace gputap::view
