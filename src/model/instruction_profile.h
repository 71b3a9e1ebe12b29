#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gputap::model {

struct CodeAddress {
  uint64_t module = 0;   // The id of a code object or library.
  uint64_t address = 0;  // As in that ELF file, not as loaded.
  auto operator<=>(const CodeAddress&) const = default;
};

struct SourceLine {
  std::string file;
  uint32_t line = 0;
  auto operator<=>(const SourceLine&) const = default;
};

// Hits are executions or samples. The rest are cycles, and 0 where they are not measured.
struct InstructionCost {
  uint64_t hits = 0;
  uint64_t latency = 0;  // Includes the stall.
  uint64_t stall = 0;
  uint64_t idle = 0;  // Between the end of the previous instruction and this one.

  InstructionCost& operator+=(const InstructionCost& other);
};

struct ProfiledInstruction {
  CodeAddress place;
  std::string text;
  std::vector<SourceLine> source;  // Innermost first, with inlined frames.
  InstructionCost cost;
  std::vector<CodeAddress> waits_on;  // The memory operations that a wait retired; sorted.
  bool is_whole_line = false;         // Of Python, whose address is its number.
};

struct ProfiledFunction {
  CodeAddress place;
  std::string symbol;  // Empty for instructions that lie outside every function.
  std::vector<ProfiledInstruction> instructions;
};

// What each instruction cost, from a thread trace or from samples.
struct InstructionProfile {
  std::vector<ProfiledFunction> functions;
};

struct LineCost {
  SourceLine source;
  InstructionCost cost;
};

// Both profiles must give the same ids to the same modules.
void merge(InstructionProfile& total, const InstructionProfile& part);

InstructionCost total_cost(const ProfiledFunction& function);
// Each instruction counts for its innermost line. Sorted by file and line.
std::vector<LineCost> cost_by_line(const ProfiledFunction& function);
// Each instruction also counts for the lines that it was inlined at, once for each.
std::vector<LineCost> inclusive_cost_by_line(const ProfiledFunction& function);
// "inner.h:3 -> outer.c:20".
std::string source_text(std::span<const SourceLine> source);
// The reverse. A frame without a line number is left out.
std::vector<SourceLine> parse_source_text(std::string_view text);

}  // namespace gputap::model
