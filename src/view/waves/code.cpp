#include "att/conversion.h"
#include "view/waves/dispatch.h"

namespace gputap::view {
namespace {

std::string snapshot_of(const WaveFolder& folder, JsonValue node,
                        const std::filesystem::path& file) {
  for (const std::filesystem::path& part : file) node = node[part.native()];
  return folder.read(text(node));
}

}  // namespace

model::SampledProfile read_code(const WaveFolder& folder) {
  enum Column : uint8_t { isa, source = 3, module, address, hits, latency, stall, idle };
  std::array<simdjson::dom::parser, 2> parsers;
  const JsonValue code = folder.parse(WaveFolder::code_name, parsers[0]);
  const JsonValue snapshots = folder.parse("snapshots.json", parsers[1]);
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
    for (const model::SourceLine& frame : added.source) {
      if (!profile.sources.contains(frame.file))
        profile.sources[frame.file] = snapshot_of(folder, snapshots, frame.file);
    }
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
