#include "support/text.h"
#include "view/waves/dispatch.h"

namespace gputap::view {
namespace {

// The first of "inner.h:3 -> outer.c:20".
std::vector<model::SourceLine> innermost_line(std::string_view source) {
  source = source.substr(0, source.find(" -> "));
  const size_t colon = source.rfind(':');
  const std::optional<uint32_t> line = parse_number<uint32_t>(source.substr(colon + 1));
  if (!line || colon == std::string_view::npos) return {};
  return {{std::string(source.substr(0, colon)), *line}};
}

std::string snapshot_of(const WaveFolder& folder, const JsonValue& snapshots,
                        const std::filesystem::path& file) {
  const JsonValue* node = &snapshots;
  for (const std::filesystem::path& part : file) node = &member(*node, part.native());
  return folder.read(text(*node));
}

}  // namespace

model::SampledProfile read_code(const WaveFolder& folder) {
  enum Column : uint8_t { isa, source = 3, module, address, hits, latency, stall, idle };
  const rapidjson::Document code = folder.parse("code.json");
  const rapidjson::Document snapshots = folder.parse("snapshots.json");
  model::SampledProfile profile;
  std::vector<model::ProfiledFunction>& functions = profile.code.functions;
  for (const JsonValue& row : items(member(code, "code"))) {
    const auto figure = [&](Column column) -> uint64_t { return number(item(row, column)); };
    const model::CodeAddress place{figure(module), figure(address)};
    const std::string instruction(text(item(row, isa)));
    const bool is_label = instruction.starts_with("; ");
    if (is_label || functions.empty())
      functions.push_back({place, is_label ? instruction.substr(2) : ""});
    if (is_label) continue;
    const model::ProfiledInstruction& added = functions.back().instructions.emplace_back(
        model::ProfiledInstruction{place,
                                   instruction,
                                   innermost_line(text(item(row, source))),
                                   {figure(hits), figure(latency), figure(stall), figure(idle)}});
    profile.stalls[place]["stalled"] = added.cost.stall;
    if (!added.source.empty() && !profile.sources.contains(added.source[0].file))
      profile.sources[added.source[0].file] = snapshot_of(folder, snapshots, added.source[0].file);
  }
  for (const model::ProfiledFunction& function : functions) {
    if (model::cost_by_line(function).empty())
      profile.line_advice[function.symbol] = "build with hipcc -gline-tables-only";
  }
  return profile;
}

}  // namespace gputap::view
