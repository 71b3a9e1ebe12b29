#include "model/instruction_profile.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "support/text.h"

namespace gputap::model {
namespace {

constexpr std::string_view frame_separator = " -> ";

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

// Over each instruction's innermost `depth` frames.
std::vector<LineCost> sum_by_line(const ProfiledFunction& function, size_t depth) {
  std::map<SourceLine, InstructionCost> sums;
  for (const ProfiledInstruction& instruction : function.instructions) {
    const auto frames =
        std::span(instruction.source).first(std::min(depth, instruction.source.size()));
    for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
      if (std::find(frames.begin(), frame, *frame) == frame) sums[*frame] += instruction.cost;
    }
  }
  std::vector<LineCost> lines;
  lines.reserve(sums.size());
  for (const auto& [source, cost] : sums) lines.push_back({source, cost});
  return lines;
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
  return sum_by_line(function, 1);
}

std::vector<LineCost> inclusive_cost_by_line(const ProfiledFunction& function) {
  return sum_by_line(function, SIZE_MAX);
}

std::string source_text(std::span<const SourceLine> source) {
  std::string text;
  for (const SourceLine& frame : source) {
    if (!text.empty()) text += frame_separator;
    text += frame.file + ':' + std::to_string(frame.line);
  }
  return text;
}

std::vector<SourceLine> parse_source_text(std::string_view text) {
  std::vector<SourceLine> source;
  while (!text.empty()) {
    const std::string_view frame = text.substr(0, text.find(frame_separator));
    text.remove_prefix(std::min(text.size(), frame.size() + frame_separator.size()));
    const size_t colon = frame.rfind(':');
    const std::optional<uint32_t> line = parse_number<uint32_t>(frame.substr(colon + 1));
    if (line && colon != std::string_view::npos)
      source.push_back({std::string(frame.substr(0, colon)), *line});
  }
  return source;
}

}  // namespace gputap::model
