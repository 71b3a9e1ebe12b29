#include "view/waves/subjects.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "trace/directory.h"
#include "view/code_answers.h"
#include "view/timeline_answers.h"
#include "view/waves/dispatch.h"

namespace gputap::view {
namespace {

namespace fs = std::filesystem;

Answers open_decoded(const fs::path& path, Loading& loading) {
  const WaveFolder folder(path);
  Answers answers = timeline_answers(std::make_shared<Index>(index_waves(folder, loading)));
  answers.merge(code_answers([profile = read_code(folder)] { return profile; }));
  return answers;
}

// With dispatch 2 before dispatch 10.
std::vector<fs::path> decoded_folders(const fs::path& folder) {
  if (fs::exists(folder / WaveFolder::index_name)) return {folder};
  std::vector<fs::path> found = trace::files_in(folder);
  std::erase_if(found, [](const fs::path& path) {
    std::error_code ignored;
    return !fs::exists(path / WaveFolder::index_name, ignored);
  });
  std::ranges::sort(found, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return found;
}

Answers open_raw(const att::TracedProcess& dispatch, att::ConversionOptions options,
                 Loading& loading) {
  const TemporaryDirectory output;
  options.output = output.path();
  options.writes_csv = false;
  att::convert({&dispatch, 1}, options);
  const std::vector<fs::path> folders = decoded_folders(output.path());
  if (folders.empty()) {
    throw Error("{} cannot be decoded; the terminal says why",
                dispatch.dispatches.begin()->second.begin()->second.string());
  }
  return open_decoded(folders[0], loading);
}

}  // namespace

std::vector<Subject> thread_trace_subjects(const fs::path& folder,
                                           const att::ConversionOptions& options) {
  std::vector<Subject> subjects;
  for (const fs::path& path : decoded_folders(folder))
    subjects.push_back({(path / "").parent_path().filename(), std::bind_front(open_decoded, path)});
  if (!subjects.empty()) return subjects;
  for (const att::TracedProcess& process : att::find_inputs(folder)) {
    for (const auto& [id, streams] : process.dispatches) {
      subjects.push_back(
          {att::dispatch_name(process, id),
           std::bind_front(open_raw, att::TracedProcess{{}, process.code_objects, {{id, streams}}},
                           options)});
    }
  }
  return subjects;
}

}  // namespace gputap::view
