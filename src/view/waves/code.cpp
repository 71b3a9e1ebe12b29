#include "att/conversion.h"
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

std::string snapshot_of(const WaveFolder& folder, JsonValue node,
                        const std::filesystem::path& file) {
  for (const std::filesystem::path& part : file) node = node[part.native()];
  return folder.read(text(node));
}

}  // namespace

model::SampledProfile read_code(const WaveFolder& folder) {
  enum Column : uint8_t { isa, source = 3, module, address, hits, latency, stall, idle };
  std::array<simdjson::dom::parser, 2> parsers;
  const JsonValue code = folder.parse("code.json", parsers[0]);
  const JsonValue snapshots = folder.parse("snapshots.json", parsers[1]);
  model::SampledProfile profile;
  std::vector<model::ProfiledFunction>& functions = profile.code.functions;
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
                                   innermost_line(text(row.at(source))),
                                   {figure(hits), figure(latency), figure(stall), figure(idle)}});
    profile.stalls[place]["stalled"] = added.cost.stall;
    if (!added.source.empty() && !profile.sources.contains(added.source[0].file))
      profile.sources[added.source[0].file] = snapshot_of(folder, snapshots, added.source[0].file);
  });
  for (const model::ProfiledFunction& function : functions) {
    if (model::cost_by_line(function).empty())
      profile.line_advice[function.symbol] = att::line_advice;
  }
  return profile;
}

}  // namespace gputap::view
