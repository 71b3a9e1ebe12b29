#include "present/check.h"

#include <fmt/format.h>

#include "present/coverage.h"
#include "present/sentences.h"
#include "present/table.h"
#include "support/text.h"
#include "trace/process_text.h"

namespace gputap::present {
namespace {

using analysis::NanFinding;
using analysis::NanSearch;
using analysis::NonFiniteValue;

std::string element_text(const NonFiniteValue& value) {
  return printable(value.argument + (value.index ? fmt::format("[{}]", *value.index) : "") +
                   value.path);
}

std::string origin_text(const NonFiniteValue& value) {
  if (!value.origin) return "no transfer put it there, so the memory may be uninitialized";
  const analysis::Origin& origin = *value.origin;
  if (origin.function.empty()) return "where it came from is not known";
  if (origin.launch != 0) {
    return fmt::format("launch #{} of {}{} may have written it, and was not examined for that",
                       origin.launch, printable(origin.kernel), at_site(origin.site));
  }
  return fmt::format("it came {}through {}{}", origin.is_from_host ? "from the host, " : "",
                     origin.function, at_site(origin.site));
}

std::string input_text(const NonFiniteValue& input) {
  std::string text =
      fmt::format("{} was {}", element_text(input), input.is_nan ? "NaN" : "infinite");
  if (!input.index) return text + " in the call";
  if (input.nans + input.infinities > 1)
    text += fmt::format(" ({} in all)", non_finite_text(input.nans, input.infinities));
  return input.origin || input.is_nan ? text + "; " + origin_text(input) : text;
}

Json origin_call_json(const analysis::Origin& call) {
  return {{"function", call.function.empty() ? Json() : Json(call.function)}, {"site", call.site}};
}

Json non_finite_json(const NonFiniteValue& value) {
  Json json{{"arg", value.argument}, {"index", or_null(value.index)},
            {"field", value.path},   {"kind", value.is_nan ? "nan" : "inf"},
            {"nans", value.nans},    {"infinities", value.infinities}};
  if (!value.origin) return json;
  Json& origin = json["origin"] = origin_call_json(*value.origin);
  origin["from_host"] = value.origin->is_from_host;
  if (value.origin->launch != 0)
    origin.update({{"launch", value.origin->launch}, {"kernel", value.origin->kernel}});
  return json;
}

std::string clean_text(const NanSearch& search) {
  if (search.whole_launches == 0) return "";
  const bool is_all = search.coverage.is_complete();
  const std::string launches =
      search.whole_launches == 1
          ? fmt::format("The one launch {}did not write", is_all ? "" : "that was examined ")
          : fmt::format("None of {} {}launches wrote", count_text(search.whole_launches),
                        is_all ? "" : "examined ");
  return fmt::format("{} a NaN{}.\n", launches, search.allows_infinity ? "" : " or an infinity");
}

std::string kept_text(const NanFinding& finding, const analysis::Origin& download) {
  const std::string arrival =
      download.function.empty()
          ? "was left in memory that the host reads with no call"
          : fmt::format("reached the host through {}{}", download.function, at_site(download.site));
  return alarming(fmt::format("A NaN in {} {}", element_text(finding.output), arrival)) +
         fmt::format("\n  It was there before launch #{} of {}{}, which left it as it was.\n",
                     finding.launch, printable(finding.kernel), at_site(finding.site)) +
         "    " + input_text(finding.output) + ".\n";
}

std::string written_text(const NanFinding& finding) {
  const NonFiniteValue& output = finding.output;
  std::string text =
      alarming(fmt::format("Launch #{} of {}{} wrote the first {}: {}", finding.launch,
                           printable(finding.kernel), at_site(finding.site),
                           output.is_nan ? "NaN" : "infinity", element_text(output))) +
      '\n';
  if (finding.rival) {
    text += fmt::format("  Or launch #{} of {} did, which had the same buffer at the same time.\n",
                        finding.rival->launch, printable(finding.rival->name));
  }
  text += fmt::format("  It wrote {} to {}.\n", non_finite_text(output.nans, output.infinities),
                      printable(output.argument));
  if (!finding.inputs.empty()) text += "  Its inputs were not finite:\n";
  for (const NonFiniteValue& input : finding.inputs) text += "    " + input_text(input) + ".\n";
  if (!finding.unknown_inputs.empty()) {
    text += printable(fmt::format("  Some of its inputs could not be examined: {}.",
                                  fmt::join(finding.unknown_inputs, ", "))) +
            '\n';
  } else if (finding.inputs.empty()) {
    text += "  Its inputs were finite.\n";
  }
  return text;
}

std::string first_nan_text(const NanFinding& finding, bool names_process,
                           const std::string& trace) {
  std::string text =
      finding.download ? kept_text(finding, *finding.download) : written_text(finding);
  if (names_process) text += fmt::format("  It ran in {}.\n", process_name(finding.process));
  if (!finding.can_replay) return text;
  return text + fmt::format("  Run it alone with: gputap replay {} --launch {}{}\n",
                            printable(shell_text({trace})), finding.launch,
                            names_process ? fmt::format(" --process {}", finding.process.pid) : "");
}

Json first_nan_json(const NanFinding& finding) {
  Json json{{"launch", finding.launch}, {"kernel", finding.kernel}};
  json.update(non_finite_json(finding.output));
  const bool is_known = !finding.inputs.empty() || finding.unknown_inputs.empty();
  json.update({{"site", finding.site},
               {"pid", finding.process.pid},
               {"inputs_finite", is_known ? Json(finding.inputs.empty()) : Json()},
               {"inputs", json_array(finding.inputs, non_finite_json)},
               {"unknown_inputs", finding.unknown_inputs}});
  if (finding.download) json["reached_host"] = origin_call_json(*finding.download);
  if (finding.rival)
    json["or_launch"] = {{"launch", finding.rival->launch}, {"kernel", finding.rival->name}};
  return json;
}

}  // namespace

std::string check_text(const NanSearch& search, const std::string& trace) {
  return (search.first ? first_nan_text(*search.first, search.process_count > 1, trace)
                       : clean_text(search)) +
         coverage_text(search.coverage, search.first.has_value());
}

Json check_json(const NanSearch& search) {
  return {{"first", search.first ? first_nan_json(*search.first) : Json()},
          {"unchecked", coverage_json(search.coverage)}};
}

}  // namespace gputap::present
