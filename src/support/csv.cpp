#include "support/csv.h"

#include <algorithm>

#include "support/json_writer.h"

namespace gputap {
namespace {

bool needs_quotes(unsigned char c) { return c < ' ' || c == ',' || c == '"' || c == ';'; }

// A leading apostrophe stops a formula. Text that starts with one gets a second, so that a reader
// can always strip one.
bool is_risky(char c) { return c == '=' || c == '+' || c == '-' || c == '@' || c == '\''; }

bool hides_formula(std::string_view rest) {
  const size_t first = rest.find_first_not_of(" \t\"");
  return first != std::string_view::npos && is_risky(rest[first]);
}

}  // namespace

void append_csv_text(std::string& out, std::string_view text, Quotes quotes) {
  std::string storage;
  text = valid_utf8(text, storage);
  const bool is_quoted = quotes == Quotes::always || std::ranges::any_of(text, needs_quotes);
  if (is_quoted) out += '"';
  if (!text.empty() && (static_cast<unsigned char>(text[0]) <= ' ' || is_risky(text[0])))
    out += '\'';
  if (!is_quoted) return void(out += text);
  const auto is_special = [](char c) { return c == '"' || c == ';' || c == '\n' || c == '\r'; };
  for (const char* at = nullptr; (at = std::ranges::find_if(text, is_special)) != text.end();) {
    out.append(text.begin(), at + 1);
    text = {at + 1, text.end()};
    if (*at == '"' || hides_formula(text)) out += *at == '"' ? '"' : '\'';
  }
  out.append(text) += '"';
}

}  // namespace gputap
