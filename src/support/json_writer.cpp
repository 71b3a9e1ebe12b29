#include "support/json_writer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "support/json.h"

namespace gputap {
namespace {

constexpr auto is_plain = [] {
  std::array<bool, 256> plain{};
  for (int c = ' '; c <= '~'; ++c) plain[c] = c != '"' && c != '\\';
  return plain;
}();

[[gnu::noinline]] void append_escaped(std::string& out, std::string_view text) {
  out += to_text(nlohmann::json(text));
}

[[gnu::noinline]] char* put_escaped(char* at, std::string_view text) {
  return std::ranges::copy(to_text(nlohmann::json(text)), at).out;
}

}  // namespace

std::string_view valid_utf8(std::string_view text, std::string& storage) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return text;
  return storage = nlohmann::json::parse(to_text(nlohmann::json(text))).get<std::string>();
}

char* put_json_string(char* at, std::string_view text) {
  char* end = at;
  bool plain = true;
  *end++ = '"';
  for (const char c : text) plain &= is_plain[static_cast<unsigned char>(*end++ = c)];
  *end++ = '"';
  return plain ? end : put_escaped(at, text);
}

[[gnu::flatten]] JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ':';
  needs_comma_ = false;
  return *this;
}

// Nearly all text is a name that needs no escape, and appending to it is worth inlining.
[[gnu::flatten]] void JsonWriter::value(std::string_view text) {
  if (!std::ranges::all_of(text, [](unsigned char c) { return is_plain[c]; }))
    return append_escaped(next(), text);
  next() += '"';
  out_ += text;
  out_ += '"';
}

template <typename Number>
[[gnu::flatten]] void JsonWriter::write_number(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (!std::isfinite(number))
      return value(std::isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
  }
  std::array<char, 32> text;
  next().append(text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), number) - text.data());
}

void JsonWriter::value(int64_t number) { write_number(number); }
void JsonWriter::value(uint64_t number) { write_number(number); }
void JsonWriter::value(float number) { write_number(number); }
void JsonWriter::value(double number) { write_number(number); }

}  // namespace gputap
