#include "cli/completion.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/option_text.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

// "directory", "file", "command", "text", or the choices with spaces between.
std::string kind_of(const Option& option) {
  std::string name = option.value_name.empty() ? option.names : option.value_name;
  if (name == "COMMAND") return "command";
  if (name == "DIR" || name == "OUT") return "directory";
  if (is_operand(option) || name == "FILE" || name == "PATH" || name.starts_with("HEADER"))
    return "file";
  if (name.find('|') == std::string::npos) return "text";
  std::ranges::replace(name, '|', ' ');
  return name;
}

constexpr std::string_view bash_start = R"(# Completion for gputap.
_gputap() {
  local word=$2 verb='' verbs options kind i
  local -A values
  ((COMP_CWORD == 1)) || verb=${COMP_WORDS[1]}
)";

// Readline completes paths itself, as only it knows how the word is quoted.
constexpr std::string_view bash_end = R"(  *)
    [[ ${verb:-help} == help ]] || return 0
    mapfile -t COMPREPLY < <(compgen -W "$verbs --help --version" -- "$word")
    return 0
    ;;
  esac
  for ((i = 2; i < COMP_CWORD; ++i)); do
    local seen=${COMP_WORDS[i]}
    if [[ $seen == -- ]]; then
      options=
    elif [[ $options && $seen == -* ]]; then
      [[ ${values[$seen]-} || ${COMP_WORDS[i + 1]} == = ]] || continue
      # Bash cuts words at = and :, so a value may be several.
      [[ ${COMP_WORDS[i + 1]} != = ]] || ((++i))
      ((++i))
      while [[ ${COMP_WORDS[i + 1]-} == [=:] ]]; do ((i += 2)); done
      ((i < COMP_CWORD)) || kind=${values[$seen]-text} options=
    elif [[ $kind == command ]]; then
      kind=file options=
    fi
  done
  if [[ $options && $word == -* ]]; then kind=$options; fi
  case $kind in
  text) ;;
  file) compopt -o default ;;
  directory) compopt -o dirnames ;;
  command)
    compopt -o default
    [[ $word == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    ;;
  *) mapfile -t COMPREPLY < <(compgen -W "$kind" -- "$word") ;;
  esac
}
complete -F _gputap gputap
)";

std::string bash_case(const Verb& verb) {
  std::string names = "--help";
  std::string values;
  std::string operand = "text";
  for (const Option& option : listed_options(verb)) {
    if (is_operand(option)) {
      if (operand == "text") operand = kind_of(option);
      continue;
    }
    for (const std::string_view name : split(option.names, ',')) {
      names += fmt::format(" {}", name);
      if (takes_value(option)) values += fmt::format(" [{}]='{}'", name, kind_of(option));
    }
  }
  return fmt::format("  {})\n    kind={} options='{}'\n    values=({} )\n    ;;\n", verb.name,
                     operand, names, values);
}

std::string zsh_escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (std::string_view("[]:\\").find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

std::string zsh_value(const Option& option) {
  const std::string kind = kind_of(option);
  const std::string action = kind == "directory" ? "_files -/"
                             : kind == "file"    ? "_files"
                             : kind == "text"    ? " "
                                                 : '(' + kind + ')';
  return fmt::format(":{}:{}", zsh_escaped(is_operand(option) ? option.names : option.value_name),
                     action);
}

std::string zsh_case(const Verb& verb) {
  std::vector<std::string> specs{"--help[List the options]"};
  if (verb.command != nullptr)
    specs.insert(specs.end(), {"(-)1:COMMAND:_command_names -e", "*::ARGUMENT:_normal"});
  for (const Option& option : verb.options) {
    const char* repeats = is_repeatable(option) ? "*" : "";
    if (is_operand(option)) {
      if (verb.command == nullptr) specs.push_back(repeats + zsh_value(option));
      continue;
    }
    for (const std::string_view name : split(option.names, ',')) {
      const bool has_value = !std::holds_alternative<bool*>(option.target);
      const char* joins = !has_value               ? ""
                          : !takes_value(option)   ? "=-"
                          : name.starts_with("--") ? "="
                                                   : "+";
      specs.push_back(fmt::format("{}{}{}[{}]{}", repeats, name, joins, zsh_escaped(option.help),
                                  has_value ? zsh_value(option) : ""));
    }
  }
  std::string text = fmt::format("{})\n  _arguments -s -S :", verb.name);
  for (const std::string& spec : specs) text += " \\\n    " + shell_text({spec});
  return text + "\n  ;;\n";
}

}  // namespace

std::string bash_completion(std::span<const Verb> verbs) {
  std::string names = "help";
  std::string cases;
  for (const Verb& verb : verbs) {
    names += ' ' + verb.name;
    cases += bash_case(verb);
  }
  return fmt::format("{}  verbs='{}'\n  case $verb in\n{}{}", bash_start, names, cases, bash_end);
}

std::string zsh_completion(std::span<const Verb> verbs) {
  std::string summaries;
  std::string cases;
  for (const Verb& verb : verbs) {
    summaries += fmt::format("  {}\n", shell_text({verb.name + ':' + verb.summary}));
    cases += zsh_case(verb);
  }
  return fmt::format(R"(#compdef gputap

local -a verbs=(
{})
if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
  _describe verb verbs || compadd -- --help --version
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     summaries, cases);
}

}  // namespace gputap::cli
