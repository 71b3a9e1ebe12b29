#include "cli/output_path.h"

#include <unistd.h>

#include "support/error.h"

namespace gputap::cli {

namespace fs = std::filesystem;

fs::path unused_name(const std::string& name) {
  fs::path path = name;
  for (int number = 2; fs::exists(fs::symlink_status(path)); ++number) {
    path = fmt::format("{}-{}", name, number);
  }
  return path;
}

void publish(fs::path path, const std::function<void(const fs::path&)>& write) {
  if (!path.has_filename()) path = path.parent_path();
  if (fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path))) {
    throw Error("{} exists; choose another name with -o", path.string());
  }
  const fs::path draft = fmt::format("{}.{}.partial", path.string(), getpid());
  try {
    write(draft);
    if (rename(draft.c_str(), path.c_str()) != 0) throw SystemError("create", path);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

}  // namespace gputap::cli
