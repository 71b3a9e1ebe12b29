#include "present/check.h"

#include <fmt/format.h>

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

std::string input_text(const NonFiniteValue& input) {
  std::string text =
      fmt::format("{} was {}", element_text(input), input.is_nan ? "NaN" : "infinite");
  if (!input.index) return text + " in the call";
  if (input.nans + input.infinities > 1)
    text += fmt::format(" ({} in all)", non_finite_text(input.nans, input.infinities));
  if (input.origin) {
    return fmt::format("{}; it came {}through {}{}", text,
                       input.origin->is_from_host ? "from the host, " : "", input.origin->function,
                       at_site(input.origin->site));
  }
  return text +
         (input.is_nan ? "; no transfer put it there, so the memory may be uninitialized" : "");
}

Json non_finite_json(const NonFiniteValue& value) {
  Json json{{"arg", value.argument}, {"index", or_null(value.index)},
            {"field", value.path},   {"kind", value.is_nan ? "nan" : "inf"},
            {"nans", value.nans},    {"infinities", value.infinities}};
  if (value.origin) {
    json["origin"] = {{"function", value.origin->function},
                      {"site", value.origin->site},
                      {"from_host", value.origin->is_from_host}};
  }
  return json;
}

}  // namespace

std::string check_text(const NanSearch& search, const std::string& trace) {
  if (!search.first) {
    return fmt::format("{} a NaN{}{}.\n",
                       search.launches == 1
                           ? "The one launch did not write"
                           : "None of " + count_text(search.launches) + " launches wrote",
                       search.allows_infinity ? "" : " or an infinity",
                       search.untyped.empty() ? "" : " to a buffer of known type");
  }
  const NanFinding& finding = *search.first;
  const NonFiniteValue& output = finding.output;
  const bool names_process = search.processes.size() > 1;
  std::string text =
      alarming(fmt::format("Launch #{} of {}{} wrote the first {}: {}", finding.launch,
                           printable(finding.kernel), at_site(finding.site),
                           output.is_nan ? "NaN" : "infinity", element_text(output))) +
      '\n';
  if (names_process) text += fmt::format("  It ran in {}.\n", process_name(finding.process));
  text += fmt::format("  It wrote {} to {}.\n", non_finite_text(output.nans, output.infinities),
                      printable(output.argument));
  text +=
      finding.inputs.empty() ? "  Its inputs were finite.\n" : "  Its inputs were not finite:\n";
  for (const NonFiniteValue& input : finding.inputs) text += "    " + input_text(input) + ".\n";
  if (!finding.can_replay) return text;
  return text + fmt::format("  Run it alone with: gputap replay {} --launch {}{}\n",
                            printable(shell_text({trace})), finding.launch,
                            names_process ? fmt::format(" --process {}", finding.process.pid) : "");
}

Json check_json(const NanSearch& search) {
  if (!search.first) return {{"first", nullptr}};
  const NanFinding& finding = *search.first;
  Json first{{"launch", finding.launch}, {"kernel", finding.kernel}};
  first.update(non_finite_json(finding.output));
  first.update({{"site", finding.site},
                {"pid", finding.process.pid},
                {"inputs_finite", finding.inputs.empty()},
                {"inputs", json_array(finding.inputs, non_finite_json)}});
  return {{"first", first}};
}

std::vector<std::string> check_warnings(const NanSearch& search) {
  std::vector<std::string> lines;
  for (const auto& [info, integrity] : search.processes)
    std::ranges::move(problems(info, integrity), std::back_inserter(lines));
  const auto add_unchecked = [&](uint64_t count, std::string_view reason) {
    lines.push_back(fmt::format(
        "{} not checked: {}",
        count == 1 ? "1 launch was" : count_text(count) + " launches were each", reason));
  };
  for (const auto& [reason, count] : search.skipped)
    add_unchecked(count, model::skip_reason(reason));
  if (search.unfinished != 0) add_unchecked(search.unfinished, "it was not seen to finish");
  if (search.untyped.empty()) return lines;
  std::vector<std::string> names(search.untyped.begin(), search.untyped.end());
  if (names.size() > 4) names[3] = fmt::format("and {} more", names.size() - 3);
  names.resize(std::min<size_t>(names.size(), 4));
  lines.push_back(
      fmt::format("buffers of unknown type were not checked ({}); name it, as in --type float or "
                  "--type out=half",
                  fmt::join(names, ", ")));
  return lines;
}

}  // namespace gputap::present
