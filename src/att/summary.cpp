#include "att/summary.h"

#include <fmt/core.h>

#include <set>

#include "binary/demangle.h"

namespace gputap::att {
namespace {

// Leaves out what never ran. Equal items keep their order.
template <typename Item>
std::vector<Item> by_stall(std::vector<Item> items) {
  std::multimap<uint64_t, Item*, std::greater<>> order;
  for (Item& item : items) {
    if (item.cost.hits > 0) order.emplace(item.cost.stall, &item);
  }
  std::vector<Item> sorted;
  sorted.reserve(order.size());
  for (const auto& [stall, item] : order) sorted.push_back(std::move(*item));
  return sorted;
}

std::vector<model::LineCost> calling_lines(const KernelSummary& kernel) {
  std::set<model::SourceLine> callers;
  for (const model::ProfiledInstruction& instruction : kernel.instructions) {
    if (!instruction.source.empty())
      callers.insert(instruction.source.begin() + 1, instruction.source.end());
  }
  std::vector<model::LineCost> lines = kernel.inclusive_lines;
  std::erase_if(lines, [&](const model::LineCost& line) { return !callers.contains(line.source); });
  return lines;
}

void add_kernels(std::vector<KernelSummary>& kernels, const ProcessProfile& process) {
  std::map<model::CodeAddress, const model::ProfiledInstruction*> executed;
  for (const model::ProfiledFunction& function : process.profile.functions) {
    for (const model::ProfiledInstruction& instruction : function.instructions) {
      if (instruction.cost.hits > 0) executed[instruction.place] = &instruction;
    }
  }
  for (const model::ProfiledFunction& function : process.profile.functions) {
    KernelSummary kernel{
        .name = function.symbol.empty()
                    ? fmt::format("(unnamed code in object {})", function.place.module)
                    : binary::demangled_name(function.symbol),
        .symbol = function.symbol,
        .process = process.name,
        .code_object = function.place.module,
        .cost = model::total_cost(function),
        .instructions = by_stall(function.instructions),
        .lines = by_stall(model::cost_by_line(function)),
        .inclusive_lines = by_stall(model::inclusive_cost_by_line(function))};
    kernel.calling_lines = calling_lines(kernel);
    for (const model::ProfiledInstruction& instruction : kernel.instructions) {
      for (const model::CodeAddress place : instruction.waits_on)
        kernel.waited.try_emplace(place, *executed.at(place));
    }
    kernels.push_back(std::move(kernel));
  }
}

}  // namespace

Summary summarize(std::span<const ProcessProfile> processes) {
  std::vector<KernelSummary> kernels;
  for (const ProcessProfile& process : processes) add_kernels(kernels, process);
  return {by_stall(std::move(kernels))};
}

}  // namespace gputap::att
