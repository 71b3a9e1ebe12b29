#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "support/shortened.h"

namespace gputap::cli {

// Aligned columns under a heading.
class Table {
 public:
  // A heading that starts with '>' is for numbers, which line up on the right.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  void print(std::FILE* stream) const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

// In colour on a terminal, unless NO_COLOR is set.
std::string bold(const std::string& text, std::FILE* stream);
std::string alarming(const std::string& text, std::FILE* stream);

}  // namespace gputap::cli
