#include "present/diff.h"

#include <fmt/format.h>

#include "present/differences.h"
#include "present/sentences.h"
#include "present/table.h"
#include "support/text.h"

namespace gputap::present {

using analysis::Divergence;
using analysis::DivergenceSearch;

std::string diff_text(const DivergenceSearch& search) {
  if (!search.first) {
    return fmt::format("The outputs of {} agree {}.\n",
                       count_text(search.pairs, "launch", "launches"),
                       search.tolerance.is_exact() ? "exactly" : "within the tolerance");
  }
  const Divergence& first = *search.first;
  std::string text = alarming(fmt::format("The runs diverge at launch #{} of {}", first.launches[0],
                                          printable(first.kernel))) +
                     '\n';
  for (const size_t side : {0, 1}) {
    const std::optional<int64_t>& rank = first.processes[side].rank;
    text += fmt::format("  {}: {}launch #{}{}\n", printable(search.traces[side]),
                        rank ? fmt::format("rank {}, ", *rank) : "", first.launches[side],
                        at_site(first.sites[side]));
  }
  text += "Outputs:\n";
  for (const auto& output : first.outputs) text += difference_text(output);
  text += !first.inputs.empty()        ? "Its inputs already differed:\n"
          : first.inputs_are_identical ? "Its inputs were the same.\n"
                                       : "Its inputs agreed within the tolerance.\n";
  for (const auto& input : first.inputs) text += difference_text(input);
  for (const std::string& name : first.uninitialized)
    text += printable(name) + " was uninitialized, which matters if the kernel reads it.\n";
  return text;
}

Json diff_json(const DivergenceSearch& search) {
  if (!search.first) return {{"first", nullptr}};
  const Divergence& first = *search.first;
  Json json{{"launch", first.launches[0]}, {"kernel", first.kernel}};
  json.update(difference_json(first.outputs[0]));
  json.update({{"launch_b", first.launches[1]},
               {"site", first.sites[0]},
               {"site_b", first.sites[1]},
               {"pid", first.processes[0].pid},
               {"pid_b", first.processes[1].pid},
               {"inputs_differ", !first.inputs.empty()},
               {"inputs_identical", first.inputs_are_identical},
               {"unset", first.uninitialized},
               {"outputs", json_array(first.outputs, difference_json)},
               {"inputs", json_array(first.inputs, difference_json)}});
  return {{"first", json}};
}

std::vector<std::string> diff_warnings(const DivergenceSearch& search) {
  constexpr size_t max_kernels = 5;
  std::vector<std::string> lines;
  for (const size_t side : {0, 1}) {
    std::vector<std::string> parts;
    for (const auto& [kernel, count] : search.unpaired[side]) {
      if (parts.size() == max_kernels) parts.emplace_back("...");
      if (parts.size() < max_kernels) parts.push_back(count_text(count) + " of " + kernel);
    }
    if (!parts.empty())
      lines.push_back(
          fmt::format("launches only in {}: {}", search.traces[side], fmt::join(parts, ", ")));
  }
  lines.insert(lines.end(), search.remarks.begin(), search.remarks.end());
  return lines;
}

}  // namespace gputap::present
