#pragma once

#include "model/call.h"
#include "support/file.h"

namespace gputap::replay::opencl {

// A recorded source's headers in a temporary folder, with the text and options that lead a compiler
// to them and not to what is on the disk today.
class RestoredHeaders {
 public:
  explicit RestoredHeaders(const model::KernelCode::Source& source);

  const std::string& text() const { return text_; }
  const std::string& options() const { return options_; }

 private:
  TemporaryDirectory folder_;
  File parent_;
  std::string text_;
  std::string options_;
};

}  // namespace gputap::replay::opencl
