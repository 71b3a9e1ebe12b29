#include "att/output/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "binary/demangle.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace gputap::att {
namespace {

using model::InstructionCost;
using model::ProfiledInstruction;

constexpr size_t max_name_size = 160;

struct Kernel {
  std::string name;
  const ProcessProfile* process;
  const model::ProfiledFunction* function;
  InstructionCost cost;
  std::vector<ProfiledInstruction> instructions;
  std::vector<model::LineCost> lines;
  std::vector<model::LineCost> inclusive_lines;
};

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

std::vector<Kernel> kernels_of(std::span<const ProcessProfile> processes) {
  std::vector<Kernel> kernels;
  for (const ProcessProfile& process : processes) {
    for (const model::ProfiledFunction& function : process.profile.functions) {
      kernels.push_back({function.symbol.empty()
                             ? fmt::format("(unnamed code in object {})", function.place.module)
                             : binary::demangled_name(function.symbol),
                         &process, &function, model::total_cost(function),
                         by_stall(function.instructions), by_stall(model::cost_by_line(function)),
                         by_stall(model::inclusive_cost_by_line(function))});
    }
  }
  return by_stall(std::move(kernels));
}

// A wait in one function can retire a load of another.
class InstructionIndex {
 public:
  explicit InstructionIndex(std::span<const ProcessProfile> processes) {
    for (const ProcessProfile& process : processes) {
      for (const model::ProfiledFunction& function : process.profile.functions) {
        for (const ProfiledInstruction& instruction : function.instructions) {
          if (instruction.cost.hits > 0) index_[{&process, instruction.place}] = &instruction;
        }
      }
    }
  }
  const ProfiledInstruction& at(const Kernel& kernel, model::CodeAddress place) const {
    return *index_.at({kernel.process, place});
  }

 private:
  std::map<std::pair<const ProcessProfile*, model::CodeAddress>, const ProfiledInstruction*> index_;
};

std::string cost_cells(const InstructionCost& cost, const InstructionCost& total) {
  return fmt::format("{:>13} {:>5.1f}% {:>10}", count_text(cost.stall),
                     100.0 * cost.stall / total.stall, count_text(cost.hits));
}

std::string describe(const ProfiledInstruction& instruction) {
  std::vector<model::SourceLine> source = instruction.source;
  for (model::SourceLine& frame : source) frame.file.erase(0, frame.file.rfind('/') + 1);
  return fmt::format("{:<#8x}  {}{}{}", instruction.place.address, instruction.text,
                     source.empty() ? "" : "  ; ", printable(model::source_text(source)));
}

// The lines that inlined code was called from. The others would repeat the table before.
std::vector<model::LineCost> calling_lines(const Kernel& kernel) {
  std::set<model::SourceLine> callers;
  for (const ProfiledInstruction& instruction : kernel.instructions) {
    if (!instruction.source.empty())
      callers.insert(instruction.source.begin() + 1, instruction.source.end());
  }
  std::vector<model::LineCost> lines = kernel.inclusive_lines;
  std::erase_if(lines, [&](const model::LineCost& line) { return !callers.contains(line.source); });
  return lines;
}

std::string kernel_text(const Kernel& kernel, const InstructionIndex& index, size_t top) {
  const InstructionCost& total = kernel.cost;
  std::string text = fmt::format(
      "{}{}{}\n  {} instructions executed; cycles: {} latency, of which {} stalled; {} idle\n",
      printable(kernel.name.substr(0, max_name_size)),
      kernel.name.size() > max_name_size ? "..." : "",
      kernel.process->name.empty() ? "" : " in " + printable(kernel.process->name),
      count_text(total.hits), count_text(total.latency), count_text(total.stall),
      count_text(total.idle));
  const auto table = [&](const auto& items, std::string_view heading, auto describe_item) {
    for (size_t i = 0; i < std::min(top, items.size()) && items[i].cost.stall > 0; ++i) {
      if (i == 0)
        text += fmt::format("\n{:>13} {:>6} {:>10}  {}\n", "Stall", "Share", "Hits", heading);
      text += fmt::format("{}  {}\n", cost_cells(items[i].cost, total), describe_item(items[i]));
    }
  };
  table(kernel.instructions, "Address   Instruction", [&](const ProfiledInstruction& instruction) {
    std::string cell = describe(instruction);
    const std::vector<model::CodeAddress>& waited = instruction.waits_on;
    for (size_t i = 0; i < std::min(top, waited.size()); ++i) {
      cell += fmt::format("\n{:>41}  {}", "waits on", describe(index.at(kernel, waited[i])));
    }
    if (waited.size() > top) cell += fmt::format("\n{:>41}  {} more", "and", waited.size() - top);
    return cell;
  });
  const auto describe_line = [](const model::LineCost& line) {
    return printable(model::source_text({&line.source, 1}));
  };
  table(kernel.lines, "Source line", describe_line);
  table(calling_lines(kernel), "Source line, with the code inlined there", describe_line);
  return text;
}

void write_cost(JsonWriter& json, const InstructionCost& cost) {
  json.member("hits", cost.hits);
  json.member("latency", cost.latency);
  json.member("stall", cost.stall);
  json.member("idle", cost.idle);
}

void write_identity(JsonWriter& json, const ProfiledInstruction& instruction) {
  json.member("address", instruction.place.address);
  json.member("instruction", instruction.text);
  json.member("source", model::source_text(instruction.source));
}

template <typename Range, typename Write>
void write_objects(JsonWriter& json, std::string_view name, const Range& items, Write write) {
  json.key(name).begin_array();
  for (const auto& item : items) {
    json.begin_object();
    write(item);
    json.end_object();
  }
  json.end_array();
}

void write_kernel(JsonWriter& json, const Kernel& kernel, const InstructionIndex& index) {
  json.member("name", kernel.name);
  json.member("symbol", kernel.function->symbol);
  json.member("process", kernel.process->name);
  json.member("code_object", kernel.function->place.module);
  write_cost(json, kernel.cost);
  write_objects(json, "instructions", kernel.instructions, [&](const auto& instruction) {
    write_identity(json, instruction);
    write_cost(json, instruction.cost);
    write_objects(json, "waits_on", instruction.waits_on,
                  [&](model::CodeAddress place) { write_identity(json, index.at(kernel, place)); });
  });
  const auto write_line = [&](const model::LineCost& line) {
    json.member("file", line.source.file);
    json.member("line", uint64_t{line.source.line});
    write_cost(json, line.cost);
  };
  write_objects(json, "lines", kernel.lines, write_line);
  write_objects(json, "inclusive_lines", kernel.inclusive_lines, write_line);
}

}  // namespace

std::string summary_text(std::span<const ProcessProfile> processes, size_t top) {
  const InstructionIndex index(processes);
  std::string text;
  for (const Kernel& kernel : kernels_of(processes)) {
    text += (text.empty() ? "" : "\n") + kernel_text(kernel, index, top);
  }
  return text;
}

std::string summary_json(std::span<const ProcessProfile> processes, const std::string& output) {
  const InstructionIndex index(processes);
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.member("output", output);
  write_objects(json, "kernels", kernels_of(processes),
                [&](const Kernel& kernel) { write_kernel(json, kernel, index); });
  json.end_object();
  json.end_line();
  return text;
}

}  // namespace gputap::att
