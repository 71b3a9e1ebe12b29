#include "model/instruction_profile.h"

#include <algorithm>
#include <iterator>
#include <map>

namespace gputap::model {
namespace {

bool same_function(const ProfiledFunction& a, const ProfiledFunction& b) {
  return a.place.module == b.place.module && (a.symbol.empty() || a.place == b.place) &&
         a.symbol == b.symbol;
}

void merge(ProfiledFunction& total, const ProfiledFunction& part) {
  std::map<CodeAddress, size_t> positions;
  for (size_t i = 0; i < total.instructions.size(); ++i) positions[total.instructions[i].place] = i;
  for (const ProfiledInstruction& instruction : part.instructions) {
    const auto found = positions.find(instruction.place);
    if (found == positions.end()) {
      total.instructions.push_back(instruction);
      continue;
    }
    ProfiledInstruction& sum = total.instructions[found->second];
    sum.cost += instruction.cost;
    std::vector<CodeAddress> waits_on;
    std::ranges::set_union(sum.waits_on, instruction.waits_on, std::back_inserter(waits_on));
    sum.waits_on = std::move(waits_on);
  }
}

}  // namespace

InstructionCost& InstructionCost::operator+=(const InstructionCost& other) {
  hits += other.hits;
  latency += other.latency;
  stall += other.stall;
  idle += other.idle;
  return *this;
}

void merge(InstructionProfile& total, const InstructionProfile& part) {
  for (const ProfiledFunction& function : part.functions) {
    const auto found = std::ranges::find_if(
        total.functions, [&](const auto& known) { return same_function(known, function); });
    if (found == total.functions.end()) {
      total.functions.push_back(function);
    } else {
      merge(*found, function);
    }
  }
}

InstructionCost total_cost(const ProfiledFunction& function) {
  InstructionCost total;
  for (const ProfiledInstruction& instruction : function.instructions) total += instruction.cost;
  return total;
}

std::vector<LineCost> cost_by_line(const ProfiledFunction& function) {
  std::map<SourceLine, InstructionCost> sums;
  for (const ProfiledInstruction& instruction : function.instructions) {
    if (!instruction.source.empty()) sums[instruction.source.front()] += instruction.cost;
  }
  std::vector<LineCost> lines;
  lines.reserve(sums.size());
  for (const auto& [source, cost] : sums) lines.push_back({source, cost});
  return lines;
}

std::string source_text(std::span<const SourceLine> source) {
  std::string text;
  for (const SourceLine& frame : source) {
    if (!text.empty()) text += " -> ";
    text += frame.file + ':' + std::to_string(frame.line);
  }
  return text;
}

}  // namespace gputap::model
