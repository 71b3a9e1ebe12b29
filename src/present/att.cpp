#include "present/att.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace gputap::present {
namespace {

constexpr size_t max_att_name_size = 160;

std::string cost_cells(const model::InstructionCost& cost, const model::InstructionCost& total) {
  return fmt::format("{:>13} {:>5.1f}% {:>10}", count_text(cost.stall),
                     100.0 * cost.stall / total.stall, count_text(cost.hits));
}

std::string instruction_row(const model::ProfiledInstruction& instruction) {
  std::vector<model::SourceLine> source = instruction.source;
  for (model::SourceLine& frame : source) frame.file.erase(0, frame.file.rfind('/') + 1);
  return fmt::format("{:<#8x}  {}{}{}", instruction.place.address, instruction.text,
                     source.empty() ? "" : "  ; ", printable(model::source_text(source)));
}

std::string stalls_of_kernel(const att::KernelSummary& kernel, size_t top) {
  const model::InstructionCost& total = kernel.cost;
  std::string text = fmt::format(
      "{}{}{}\n  {} instructions executed; cycles: {} latency, of which {} stalled; {} idle\n",
      printable(kernel.name.substr(0, max_att_name_size)),
      kernel.name.size() > max_att_name_size ? "..." : "",
      kernel.process.empty() ? "" : " in " + printable(kernel.process), count_text(total.hits),
      count_text(total.latency), count_text(total.stall), count_text(total.idle));
  const auto table = [&](const auto& items, std::string_view heading, auto describe_item) {
    for (size_t i = 0; i < std::min(top, items.size()) && items[i].cost.stall > 0; ++i) {
      if (i == 0)
        text += fmt::format("\n{:>13} {:>6} {:>10}  {}\n", "Stall", "Share", "Hits", heading);
      text += fmt::format("{}  {}\n", cost_cells(items[i].cost, total), describe_item(items[i]));
    }
  };
  table(kernel.instructions, "Address   Instruction",
        [&](const model::ProfiledInstruction& instruction) {
          std::string cell = instruction_row(instruction);
          const std::vector<model::CodeAddress>& waited = instruction.waits_on;
          for (size_t i = 0; i < std::min(top, waited.size()); ++i) {
            cell += fmt::format("\n{:>41}  {}", "waits on",
                                instruction_row(kernel.waited.at(waited[i])));
          }
          if (waited.size() > top)
            cell += fmt::format("\n{:>41}  {} more", "and", waited.size() - top);
          return cell;
        });
  const auto describe_line = [](const model::LineCost& line) {
    return printable(model::source_text({&line.source, 1}));
  };
  table(kernel.lines, "Source line", describe_line);
  table(kernel.calling_lines, "Source line, with the code inlined there", describe_line);
  return text;
}

Json with_cost(Json json, const model::InstructionCost& cost) {
  json.update(
      {{"hits", cost.hits}, {"latency", cost.latency}, {"stall", cost.stall}, {"idle", cost.idle}});
  return json;
}

Json instruction_identity(const model::ProfiledInstruction& instruction) {
  return {{"address", instruction.place.address},
          {"instruction", instruction.text},
          {"source", model::source_text(instruction.source)}};
}

Json line_cost_json(const model::LineCost& line) {
  return with_cost({{"file", line.source.file}, {"line", line.source.line}}, line.cost);
}

Json att_kernel_json(const att::KernelSummary& kernel) {
  Json json = with_cost({{"name", kernel.name},
                         {"symbol", kernel.symbol},
                         {"process", kernel.process},
                         {"code_object", kernel.code_object}},
                        kernel.cost);
  json["instructions"] = json_array(kernel.instructions, [&](const auto& instruction) {
    Json row = with_cost(instruction_identity(instruction), instruction.cost);
    row["waits_on"] = json_array(instruction.waits_on, [&](model::CodeAddress place) {
      return instruction_identity(kernel.waited.at(place));
    });
    return row;
  });
  json["lines"] = json_array(kernel.lines, line_cost_json);
  json["inclusive_lines"] = json_array(kernel.inclusive_lines, line_cost_json);
  return json;
}

}  // namespace

std::string att_text(const att::Summary& summary, size_t top) {
  std::string text;
  for (const att::KernelSummary& kernel : summary.kernels)
    text += (text.empty() ? "" : "\n") + stalls_of_kernel(kernel, top);
  return text;
}

Json att_json(const att::Summary& summary, const std::string& output) {
  return {{"output", output}, {"kernels", json_array(summary.kernels, att_kernel_json)}};
}

}  // namespace gputap::present
