#include "att/output/output_file.h"

#include <fcntl.h>

#include <algorithm>

namespace gputap::att {

constinit const decltype(OutputFile::digit_groups) OutputFile::digit_groups = [] {
  std::array<std::array<char, 4>, group> groups{};
  for (size_t value = 0; value < group; ++value) {
    groups[value] = {char('0' + value / 1000), char('0' + value / 100 % 10),
                     char('0' + value / 10 % 10), char('0' + value % 10)};
  }
  return groups;
}();

OutputFile::OutputFile(const std::filesystem::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL),
      buffer_(std::make_unique_for_overwrite<std::array<char, capacity>>()),
      at_(buffer_->data()) {}

OutputFile& OutputFile::operator<<(std::string_view text) {
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, capacity);
    make_room(piece.size());
    at_ = std::ranges::copy(piece, at_).out;
    text.remove_prefix(piece.size());
  }
  return *this;
}

void OutputFile::flush() {
  const std::string_view bytes(buffer_->data(), at_);
  file_.write_at(written_, bytes);
  written_ += bytes.size();
  at_ = buffer_->data();
}

}  // namespace gputap::att
