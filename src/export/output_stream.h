#pragma once

#include <filesystem>
#include <future>
#include <memory>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace gputap::exporting {

// Bytes on their way to a file, of which it holds only the last few. Failures throw SystemError.
class OutputStream {
 public:
  // An empty path stands for standard output.
  OutputStream(const std::filesystem::path& path, bool compresses);

  // To append to. Call `drain` after each whole item.
  std::string& buffer() { return buffer_; }
  void drain() {
    if (buffer_.size() >= piece_bytes) hand_over();
  }
  void close();

  // Before compression.
  uint64_t size() const { return written_ + buffer_.size(); }

 private:
  static constexpr size_t piece_bytes = 1 << 20;

  void hand_over();
  void write(const std::string& bytes);

  std::filesystem::path name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  uint64_t written_ = 0;
  std::string handed_over_;
  std::future<void> writing_;  // It goes on beside the making of the next piece.
};

}  // namespace gputap::exporting
