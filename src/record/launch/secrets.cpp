#include "record/launch/secrets.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace gputap::record {
namespace {

constexpr std::string_view name_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
// Shorter values, such as the 1 of a switch, would match by chance.
constexpr size_t shortest_secret = 8;

// Matches whole words, so that TOKENIZERS_PARALLELISM and MAX_TOKENS do not count as secrets.
bool is_secret(std::string_view name) {
  static constexpr std::array<std::string_view, 5> endings{"TOKEN", "SECRET", "PASSWORD", "PASSWD",
                                                           "PASSPHRASE"};
  static constexpr std::array<std::string_view, 7> words{"KEY",  "APIKEY",     "PASS",       "PAT",
                                                         "AUTH", "CREDENTIAL", "CREDENTIALS"};
  std::string upper(name);
  for (char& letter : upper) letter = std::toupper(static_cast<unsigned char>(letter));
  return std::ranges::any_of(split(upper, '_'), [](std::string_view word) {
    return std::ranges::count(words, word) != 0 ||
           std::ranges::any_of(endings, [&](std::string_view end) { return word.ends_with(end); });
  });
}

// Finds NAME=VALUE inside a word, as given to env, mpirun -x, srun --export and sh -c.
void hide_assignments(std::string& word) {
  for (size_t equals = 0; (equals = word.find('=', equals + 1)) != std::string::npos;) {
    const size_t start = word.find_last_not_of(name_letters, equals - 1) + 1;
    const std::string name = word.substr(start, equals - start);
    if (!is_secret(name)) continue;
    const char first = word[equals + 1];
    const bool is_quoted = first == '"' || first == '\'';
    const size_t end = is_quoted ? std::min(word.find(first, equals + 2), word.size()) + 1
                                 : word.find(' ', equals);
    word.replace(equals + 1, end - equals - 1, '$' + name);
  }
}

}  // namespace

std::vector<std::string> without_secrets(std::vector<std::string> command,
                                         const Environment& environment) {
  for (const std::string_view entry : environment) {
    const std::string_view name = entry.substr(0, entry.find('='));
    if (entry.size() <= name.size() + shortest_secret || !is_secret(name)) continue;
    const std::string_view value = entry.substr(name.size() + 1);
    for (std::string& word : command) {
      for (size_t at = 0; (at = word.find(value, at)) != std::string::npos; at += name.size() + 1)
        word.replace(at, value.size(), '$' + std::string(name));
    }
  }
  std::ranges::for_each(command, hide_assignments);
  return command;
}

}  // namespace gputap::record
