#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/file.h"
#include "support/subprocess.h"

namespace gputap {

// A temporary folder to write and compile files in.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "gputap test XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw SystemError("create", name);
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string path(const std::string& name = "") const { return path_ / name; }

  std::string write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    write_file(path(name), text);
    return path(name);
  }

  // Runs a shell command in the folder, and returns its output.
  std::string shell(const std::string& command) const {
    const ProcessResult result = run_process({"sh", "-c", "cd \"$0\" && " + command, path()});
    if (result.status != 0) throw Error("{} failed: {}", command, result.errors);
    return result.output;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace gputap
