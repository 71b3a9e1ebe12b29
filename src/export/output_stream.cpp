#include "export/output_stream.h"

#include <unistd.h>
#include <zlib.h>

#include "support/error.h"

namespace gputap::exporting {

OutputStream::OutputStream(const std::filesystem::path& path, bool compresses)
    : name_(path.empty() ? "standard output" : path), file_(nullptr, gzclose) {
  const char* mode = compresses ? "wxe1" : "wxeT";  // With T, zlib passes the bytes through.
  file_.reset(path.empty() ? gzdopen(dup(STDOUT_FILENO), mode) : gzopen(path.c_str(), mode));
  if (file_ == nullptr) throw SystemError("create", name_);
}

void OutputStream::write(const std::string& bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
    throw SystemError("write", name_);
}

void OutputStream::hand_over() {
  if (writing_.valid()) writing_.get();
  written_ += buffer_.size();
  handed_over_.swap(buffer_);
  writing_ = std::async(std::launch::async, [this] { write(handed_over_); });
  buffer_.clear();
}

void OutputStream::close() {
  if (writing_.valid()) writing_.get();
  write(buffer_);
  if (gzclose(file_.release()) != Z_OK) throw SystemError("write", name_);
}

}  // namespace gputap::exporting
