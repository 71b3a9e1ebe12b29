#include "cli/table.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace gputap::cli {
namespace {

size_t width_of(const std::string& text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string styled(const std::string& text, std::FILE* stream, const char* style) {
  const char* no_colour = std::getenv("NO_COLOR");
  if (isatty(fileno(stream)) == 0 || (no_colour != nullptr && *no_colour != '\0')) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", style, text);
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    if (right_aligned_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

void Table::print(std::FILE* stream) const {
  std::vector<size_t> widths(right_aligned_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += (right_aligned_[i] ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print(stream, "{}\n", &row == rows_.data() ? bold(line, stream) : line);
  }
}

std::string bold(const std::string& text, std::FILE* stream) { return styled(text, stream, "1"); }

std::string alarming(const std::string& text, std::FILE* stream) {
  return styled(text, stream, "1;31");
}

}  // namespace gputap::cli
