#include "support/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace gputap {
namespace {

// In integers, as `show` calls this for every line.
template <size_t count>
void append_scaled(std::string& out, uint64_t value, uint64_t step,
                   const std::array<std::string_view, count>& units) {
  size_t unit = 0;
  uint64_t divisor = 1;
  for (; unit + 1 < count && (value + divisor / 2) / divisor >= 1000; ++unit) divisor *= step;
  const auto rounded = [&](uint64_t scale) {
    return static_cast<uint64_t>(static_cast<double>(value) * scale / divisor + 0.5);  // NOLINT
  };
  const size_t decimals = unit == 0 ? 0 : rounded(100) < 1000 ? 2 : rounded(10) < 1000 ? 1 : 0;
  const fmt::format_int digits(rounded(std::array{1, 10, 100}[decimals]));
  if (digits.size() <= decimals) out += '0';
  out.append(digits.data(), digits.size() - decimals);
  if (decimals != 0) out.append(".").append(digits.data() + digits.size() - decimals, decimals);
  out.append(" ").append(units[unit]);
}

}  // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parse_number<double>(text.substr(0, digits));
  std::string unit(text.substr(std::min(text.find_first_not_of(' ', digits), text.size())));
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  double scale = 1;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool is_unit = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (number && is_unit && *number * scale < 9e18) return *number * scale;
    scale *= 1024;
  }
  return std::nullopt;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(pieces.back().size() + 1, text.size()));
  }
  return pieces;
}

bool matches(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

void append_duration(std::string& out, int64_t ns) {
  append_scaled<4>(out, std::max<int64_t>(ns, 0), 1000, {"ns", "µs", "ms", "s"});
}

std::string duration_text(int64_t ns) {
  std::string text;
  append_duration(text, ns);
  return text;
}

std::string size_text(uint64_t bytes) {
  std::string text;
  append_scaled<5>(text, bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
  return text;
}

std::string count_text(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string count_text(uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1 || !many.empty())
    return fmt::format("{} {}", count_text(count), count == 1 ? one : many);
  return fmt::format("{} {}s", count_text(count), one);
}

std::string non_finite_text(uint64_t nans, uint64_t infinities) {
  std::string first = nans != 0 ? count_text(nans) + " NaN" : "";
  if (infinities == 0) return first;
  return first + (nans != 0 ? " and " : "") + count_text(infinities, "infinity", "infinities");
}

void append_printable(std::string& out, std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
  while (true) {
    const auto* control = std::ranges::find_if(text, is_control);
    out.append(text.substr(0, control - text.begin()));
    if (control == text.end()) return;
    out += fmt::format("\\x{:02x}", static_cast<int>(*control));
    text = {control + 1, text.end()};
  }
}

std::string printable(std::string_view text) {
  std::string result;
  append_printable(result, text);
  return result;
}

std::string shell_text(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("%+,-./:=@_").find(c) != std::string_view::npos;
  };
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      text += word;
      continue;
    }
    text += '\'';
    for (const char c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
    text += '\'';
  }
  return text;
}

}  // namespace gputap
