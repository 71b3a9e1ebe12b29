#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <span>

#include "cli/settings.h"
#include "cli/verb.h"
#include "support/error.h"

namespace gputap::cli {
namespace {

std::vector<Verb> verbs() {
  return {run_verb(),     report_verb(), show_verb(),   check_verb(),  diff_verb(),
          compare_verb(), replay_verb(), hot_verb(),    export_verb(), att_verb(),
          kernels_verb(), shim_verb(),   config_verb(), doctor_verb(), record_one_verb()};
}

CLI::App* declare(CLI::App& app, const Verb& verb) {
  CLI::App* parser = app.add_subcommand(verb.name, verb.summary);
  parser->footer("Example:\n  " + verb.example);
  if (verb.summary.empty()) parser->group("");
  for (const Option& option : verb.options) {
    std::visit(
        [&]<typename Value>(Value* target) {
          if constexpr (std::is_same_v<Value, bool>) {
            parser->add_flag(option.names, *target, option.help);
          } else if (option.value_name.starts_with("[=")) {
            parser->add_flag(option.names, *target, option.help)->option_text(option.value_name);
          } else {
            parser->add_option(option.names, *target, option.help)
                ->type_name(option.value_name)
                ->required(option.required)
                ->allow_extra_args(option.names[0] != '-' && !std::is_same_v<Value, std::string>);
          }
        },
        option.target);
  }
  if (verb.command != nullptr) parser->add_option("COMMAND", "The program and its arguments");
  return parser;
}

// CLI11 would read the traced command's own options, so the command is cut off first.
size_t own_argument_count(const CLI::App& parser, std::span<const std::string> words) {
  const auto takes_value = [&](const std::string& name) {
    const CLI::Option* option = parser.get_option_no_throw(name);
    return option != nullptr && option->get_items_expected_max() > 0;
  };
  size_t count = 1;
  while (count < words.size() && words[count].starts_with('-') && words[count] != "--") {
    const std::string& word = words[count++];
    size_t letter = 1;  // In "-qo TRACE" the last letter takes the next word.
    while (letter + 1 < word.size() && !takes_value({'-', word[letter]})) ++letter;
    const bool wants_next = word.starts_with("--")
                                ? takes_value(word)
                                : letter + 1 == word.size() && takes_value({'-', word[letter]});
    if (wants_next) ++count;
  }
  return std::min(count, words.size());
}

std::vector<Option> with_origins(const CLI::App& parser, const Verb& verb) {
  std::vector<Option> options = verb.options;
  for (Option& option : options) {
    if (parser.count("--" + key_of(option)) != 0) option.origin = from_command_line;
  }
  return options;
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("Shows what an unmodified GPU program did.", "gputap");
  app.set_version_flag("--version", "gputap " GPUTAP_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<Verb> all = verbs();
  const Verb* chosen = nullptr;
  for (const Verb& verb : all) {
    const CLI::App* parser = declare(app, verb);
    if (words.empty() || words[0] != verb.name) continue;
    chosen = &verb;
    if (verb.command == nullptr) continue;
    const size_t own = own_argument_count(*parser, words);
    if (verb.takes_trace_instead && own < words.size() && std::filesystem::is_directory(words[own]))
      continue;
    const bool separator = own < words.size() && words[own] == "--";
    verb.command->assign(words.begin() + own + (separator ? 1 : 0), words.end());
    words.resize(own);
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw Error("{}; see 'gputap {}--help'", error.what(), chosen ? chosen->name + " " : "");
  }
  if (chosen == nullptr) {
    std::fputs(app.help().c_str(), stderr);
    return exit_error;
  }
  if (chosen->configure)
    chosen->configure(with_origins(*app.get_subcommand(chosen->name), *chosen));
  const int status = chosen->run();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw SystemError("write to", "standard output");
  }
  return status;
}

}  // namespace
}  // namespace gputap::cli

int main(int argc, char** argv) {
  try {
    return gputap::cli::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fflush(stdout);
    gputap::notify(error.what());
    return gputap::cli::exit_error;
  }
}
