#include "target.h"

#include "support/error.h"

namespace gputap::fuzz {

const std::filesystem::path& fresh_folder() {
  static const TemporaryDirectory folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
    std::filesystem::remove_all(entry);
  return folder.path();
}

std::filesystem::path as_file(std::string_view input) {
  std::filesystem::path path = fresh_folder() / "input";
  write_file(path, input);
  return path;
}

std::vector<std::string_view> parts_of(std::string_view input) {
  std::vector<std::string_view> parts;
  while (!input.empty()) {
    parts.push_back(input.substr(0, input.find(separator)));
    input.remove_prefix(std::min(input.size(), parts.back().size() + separator.size()));
  }
  return parts;
}

}  // namespace gputap::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  gputap::fuzz::read_input({data, size});
  return 0;
} catch (const gputap::Error&) {
  return 0;
}

#ifndef GPUTAP_LIBFUZZER
// Without libFuzzer, a target reads the files that it is given.
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string input = gputap::read_file(argv[i]);
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
#endif
