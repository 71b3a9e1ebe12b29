// Traces, through the verbs that read them. The first byte picks the verb; a plain trace follows.
#include <functional>

#include "cli/verb.h"
#include "plain_trace.h"
#include "target.h"

namespace gputap::fuzz {
namespace {

// Sets the option that has this long name, or else the next positional argument.
void set_option(cli::Verb& verb, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const std::string value = word.substr(word.find('=') + 1);
  for (cli::Option& option : verb.options) {
    const bool fits = word[0] == '-' ? (option.names + ',').find(name + ',') != std::string::npos
                                     : option.names[0] != '-' && option.origin.empty();
    if (!fits) continue;
    option.origin = "the fuzzer";
    if (auto* flag = std::get_if<bool*>(&option.target)) **flag = true;
    if (auto* text = std::get_if<std::string*>(&option.target)) **text = value;
    if (auto* list = std::get_if<std::vector<std::string>*>(&option.target))
      (*list)->push_back(value);
    return;
  }
  std::abort();
}

}  // namespace

void read_input(std::string_view input) {
  const std::filesystem::path& folder = fresh_folder();
  const std::string trace = folder / "trace";
  const std::string output = "--output=" + (folder / "output").native();
  // Kept findings name their command by its place, so new ones go at the end.
  const std::vector<std::pair<cli::Verb (*)(), std::vector<std::string>>> commands{
      {cli::report_verb, {"--all"}},
      {cli::report_verb, {"--json", "--by-range"}},
      {cli::show_verb, {"--all", "--timestamps"}},
      {cli::show_verb, {"--json"}},
      {cli::check_verb, {}},
      {cli::diff_verb, {trace}},
      {cli::compare_verb, {trace}},
      {cli::hot_verb, {}},
      {cli::export_verb, {"--format=npy", "--launch=1", output}},
      {cli::export_verb, {"--format=folded", output}},
      {cli::export_verb, {"--format=pprof", output}},
      {cli::export_verb, {"--format=html", output}},
      {cli::export_verb, {"--format=perfetto", output}},
      {cli::export_verb, {"--format=chrome", output}},
      {cli::export_verb, {"--format=sqlite", output}},
      {cli::export_verb, {"--format=csv", output}},
      {cli::memory_verb, {"--all"}},
  };
  const auto& [make_verb, words] = commands[take<uint8_t>(input) % commands.size()];
  write_trace(input, trace);
  cli::Verb verb = make_verb();
  set_option(verb, trace);
  for (const std::string& word : words) set_option(verb, word);
  verb.run();
}

}  // namespace gputap::fuzz
