#include "present/diff.h"

#include <fmt/format.h>

#include "present/coverage.h"
#include "present/differences.h"
#include "present/sentences.h"
#include "present/table.h"
#include "support/text.h"

namespace gputap::present {

using analysis::Divergence;
using analysis::DivergenceSearch;

std::string diff_text(const DivergenceSearch& search) {
  const std::string unchecked = coverage_text(search.coverage, search.first.has_value());
  if (!search.first) {
    const std::string launches = count_text(search.pairs, "launch", "launches");
    if (!search.coverage.is_complete())
      return (search.pairs == 0
                  ? "Nothing was compared.\n"
                  : fmt::format("No difference was found in {}, but not everything was compared.\n",
                                launches)) +
             unchecked;
    return fmt::format("The outputs of {} agree {}.\n", launches,
                       search.tolerance.is_exact() ? "exactly" : "within the tolerance");
  }
  const Divergence& first = *search.first;
  std::string text = alarming(fmt::format("The runs diverge at launch #{} of {}", first.launches[0],
                                          printable(first.kernel.label()))) +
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
  return text + unchecked;
}

Json diff_json(const DivergenceSearch& search) {
  const Json unchecked = coverage_json(search.coverage);
  if (!search.first) return {{"first", nullptr}, {"unchecked", unchecked}};
  const Divergence& first = *search.first;
  Json json{{"launch", first.launches[0]},
            {"kernel", first.kernel.name},
            {"variant", first.kernel.variant}};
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
  return {{"first", json}, {"unchecked", unchecked}};
}

}  // namespace gputap::present
