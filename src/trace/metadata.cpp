#include "trace/metadata.h"

#include "support/error.h"
#include "support/json.h"
#include "trace/chunk.h"

namespace gputap::wire {

NLOHMANN_JSON_SERIALIZE_ENUM(Inspection, {{Inspection::none, "none"},
                                          {Inspection::values, "values"},
                                          {Inspection::capture, "capture"},
                                          {Inspection::check, "check"}})

}  // namespace gputap::wire

namespace gputap::trace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InspectionRequest, mode, kernels, launches, types,
                                   allows_infinity, capture_limit)

using nlohmann::json;

std::string serialize(const Manifest& manifest) {
  return to_text(json{{"format", format_version},
                      {"id", manifest.id},
                      {"command", manifest.command},
                      {"start_ns", manifest.start_ns},
                      {"variables", manifest.variables},
                      {"inspection", manifest.inspection}},
                 2) +
         '\n';
}

std::string serialize(const ProcessInfo& info) {
  return to_text(json{{"host", info.host},
                      {"pid", info.pid},
                      {"parent", info.parent},
                      {"rank", info.rank ? json(*info.rank) : json()},
                      {"command", info.command},
                      {"directory", info.directory},
                      {"monotonic_to_real_ns", info.monotonic_to_real_ns}});
}

std::optional<Manifest> parse_manifest(std::string_view text, std::string_view path) try {
  const json in = json::parse(text);
  check_format(in.at("format"), path);
  return Manifest{in.at("id"), in.at("command"), in.at("start_ns"), in.at("variables"),
                  in.at("inspection")};
} catch (const json::exception&) {
  return std::nullopt;
}

std::optional<ProcessInfo> parse_process_info(std::string_view text) try {
  const json in = json::parse(text);
  const json& rank = in.at("rank");
  return ProcessInfo{in.at("host"),
                     in.at("pid"),
                     in.at("parent"),
                     rank.is_null() ? std::nullopt : std::optional(rank.get<int64_t>()),
                     in.at("command"),
                     in.at("directory"),
                     in.at("monotonic_to_real_ns")};
} catch (const json::exception&) {
  return std::nullopt;
}

}  // namespace gputap::trace
