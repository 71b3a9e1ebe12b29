#include "model/trace.h"

#include <algorithm>

#include "model/adapters/adapter.h"
#include "support/error.h"
#include "support/file.h"
#include "trace/chunk.h"

namespace gputap::model {
namespace {

namespace fs = std::filesystem;

// A description's name has its digest, so an installed one can stand in for a damaged copy.
std::optional<apigen::Description> read_description(const fs::path& path) {
  const std::string api = path.stem().stem();
  const fs::path installed =
      library_directory() / "apis" / (api + std::string(trace::api_extension));
  for (const fs::path& candidate : {path, installed}) {
    try {
      const MappedFile file(candidate);
      if (file.bytes().size() > trace::max_chunk_bytes) continue;  // Too large even to hash.
      if (trace::description_name(api, file.bytes()) != path.filename()) continue;
      apigen::Description description = apigen::parse_description(file.bytes());
      infer_missing_roles(description);
      return description;
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

Trace::Trace(const fs::path& path, std::optional<trace::RunIdentity> only_run)
    : directory_(path, std::move(only_run)), unread_(directory_.descriptions()) {
  if (directory_.manifest()) {
    start_ns_ = directory_.manifest()->start_ns;
    inspection_ = directory_.manifest()->inspection;
  } else if (const auto processes = directory_.processes(); !processes.empty()) {
    start_ns_ = processes.front().start;
  }
  // Only reading a file tells its id, so the small ones are tried first.
  std::ranges::sort(unread_, std::greater(), [](const fs::path& file) {
    std::error_code ignored;
    return fs::file_size(file, ignored);
  });
}

std::vector<std::string> Trace::types_with(const std::vector<std::string>& more) const {
  std::vector<std::string> types = inspection_.types;
  types.insert(types.end(), more.begin(), more.end());
  return types;
}

const apigen::Description* Trace::description(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  while (true) {
    const auto found = std::ranges::find(descriptions_, id, &apigen::Description::id);
    if (found != descriptions_.end()) return &*found;
    if (unread_.empty()) return nullptr;
    if (auto next = read_description(unread_.back())) descriptions_.push_back(std::move(*next));
    unread_.pop_back();
  }
}

}  // namespace gputap::model
