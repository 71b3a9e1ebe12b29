#include "cli/option_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace gputap::cli {
namespace {

std::string value_suffix(const Option& option) {
  return takes_value(option) ? ' ' + option.value_name : option.value_name;
}

}  // namespace

bool is_operand(const Option& option) { return !option.names.starts_with('-'); }

bool is_repeatable(const Option& option) {
  return std::holds_alternative<std::vector<std::string>*>(option.target);
}

bool takes_value(const Option& option) {
  return !std::holds_alternative<bool*>(option.target) && !option.value_name.starts_with("[=");
}

std::string heading(const Option& option) {
  if (is_operand(option)) return option.names + (is_repeatable(option) ? "..." : "");
  return fmt::format("{}{}", fmt::join(split(option.names, ','), ", "), value_suffix(option));
}

std::vector<std::string> usages(const Verb& verb) {
  std::string operands;
  std::string required;
  for (const Option& option : verb.options) {
    if (is_operand(option)) {
      operands += option.required ? ' ' + heading(option) : " [" + heading(option) + ']';
    } else if (option.required) {
      required += fmt::format(" {}{}", split(option.names, ',')[0], value_suffix(option));
    }
  }
  const std::string start = "gputap " + verb.name;
  std::vector<std::string> lines;
  if (verb.command != nullptr) lines.push_back(start + " [OPTION...] [--] COMMAND...");
  if (verb.command == nullptr || verb.takes_trace_instead)
    lines.push_back(start + operands + required + " [OPTION...]");
  return lines;
}

std::vector<Option> listed_options(const Verb& verb) {
  std::vector<Option> options = verb.options;
  if (verb.command != nullptr)
    options.insert(options.begin(), {"COMMAND", "", "The program and its arguments", verb.command});
  std::ranges::stable_partition(options, is_operand);
  return options;
}

}  // namespace gputap::cli
