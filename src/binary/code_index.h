#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "binary/code_image.h"

namespace gputap::binary {

// Finds single kernels in a large container, and unpacks as little of it as it can.
class CodeIndex {
 public:
  // Code for `target` is searched first.
  CodeIndex(std::string_view bytes, std::string target);

  // `bytes` are the same as before, though they may have moved. Null if there is no such kernel.
  const DeviceKernel* find(std::string_view bytes, const std::string& symbol);

 private:
  struct Entry {
    CodeImage image;
    size_t offset = 0;
    bool read = false;
  };
  static const CodeImage& located(Entry& entry, std::string_view bytes);
  void read(Entry& entry, std::string_view bytes);

  std::string target_;
  std::vector<Entry> entries_;
  size_t searched_ = 0;
  std::unordered_multimap<size_t, size_t> sightings_;  // From a symbol's hash to an entry.
  std::unordered_map<std::string, DeviceKernel> kernels_;
};

}  // namespace gputap::binary
