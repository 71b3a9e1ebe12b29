#include "att/inputs.h"

#include <algorithm>
#include <optional>

#include "support/error.h"
#include "support/text.h"

namespace gputap::att {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stream_pattern = "PREFIX_AGENT_shader_engine_ENGINE_DISPATCH.att";

// A prefix can hold anything, so names are read from the right.
class NameReader {
 public:
  explicit NameReader(const fs::path& file) : rest_(file.stem()) {}

  std::string word() {
    const size_t cut = rest_.rfind('_');
    std::string word = rest_.substr(cut + 1);
    rest_.resize(cut == std::string::npos ? 0 : cut);
    return word;
  }
  bool number(uint64_t& value) {
    const std::optional<uint64_t> number = parse_number<uint64_t>(word());
    value = number.value_or(0);
    return number.has_value();
  }
  const std::string& prefix() const { return rest_; }

 private:
  std::string rest_;
};

struct ProcessKey {
  std::string prefix;
  fs::path directory;
  auto operator<=>(const ProcessKey&) const = default;
};

using Processes = std::map<ProcessKey, TracedProcess>;

void add_file(Processes& processes, std::vector<std::string>& problems, const fs::path& file) {
  NameReader name(file);
  const auto process = [&]() -> auto& { return processes[{name.prefix(), file.parent_path()}]; };
  if (file.extension() == ".att") {
    DispatchId id;
    uint64_t engine = 0;
    if (name.number(id.dispatch) && name.number(engine) && name.word() == "engine" &&
        name.word() == "shader" && name.number(id.agent)) {
      process().dispatches[id][engine] = file;
    } else {
      problems.push_back(fmt::format("skipped {}, whose name is not {}",
                                     printable(file.filename().string()), stream_pattern));
    }
  } else if (uint64_t id = 0; name.number(id) && name.word() == "id" && name.word() == "object" &&
                              name.word() == "code") {
    name.word();  // The GPU.
    process().code_objects[id] = file;
  }
}

// Code objects in a folder without streams serve the streams that have their prefix, unless
// several such folders could be meant.
void adopt_code_objects(Processes& processes) {
  std::map<std::string, std::vector<CodeObjectFiles>> strays;
  std::erase_if(processes, [&](const auto& entry) {
    if (!entry.second.dispatches.empty()) return false;
    strays[entry.first.prefix].push_back(entry.second.code_objects);
    return true;
  });
  for (auto& [key, process] : processes) {
    const std::vector<CodeObjectFiles>& found = strays[key.prefix];
    if (found.size() == 1) process.code_objects.insert(found[0].begin(), found[0].end());
  }
}

}  // namespace

std::string dispatch_name(const TracedProcess& process, DispatchId id) {
  return fmt::format("dispatch {} of agent {}{}{}", id.dispatch, id.agent,
                     process.folder.empty() ? "" : " in ", process.folder.string());
}

std::string results_name(DispatchId id) {
  return fmt::format("ui_output_agent_{}_dispatch_{}", id.agent, id.dispatch);
}

std::optional<DispatchId> dispatch_of_results(const fs::path& folder) {
  NameReader name(folder);
  DispatchId id;
  const bool has_numbers =
      name.number(id.dispatch) && !name.word().empty() && name.number(id.agent);
  return has_numbers && folder.filename() == results_name(id) ? std::optional(id) : std::nullopt;
}

Inputs find_inputs(const fs::path& directory) {
  Inputs found;
  Processes processes;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(directory,
                                              fs::directory_options::skip_permission_denied, error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    const fs::path& file = entry->path();
    // macOS leaves "._NAME" beside each file that it copies.
    if ((file.extension() == ".att" || file.extension() == ".out") &&
        !file.filename().native().starts_with("._") && !entry->is_directory()) {
      add_file(processes, found.problems, file);
    }
  }
  if (error) throw SystemError("search the folder", directory, error.value());
  adopt_code_objects(processes);
  std::ranges::sort(found.problems);
  if (processes.empty()) {
    std::ranges::for_each(found.problems, notify);
    throw Error("no file named {} lies below {}; give the output folder of 'rocprofv3 --att'",
                stream_pattern, directory.string());
  }
  const fs::path& first_directory = processes.begin()->first.directory;
  const bool share_directory = std::ranges::all_of(
      processes, [&](const auto& entry) { return entry.first.directory == first_directory; });
  for (auto& [key, process] : processes) {
    if (processes.size() > 1) {
      const fs::path below = share_directory ? "" : key.directory.lexically_relative(directory);
      process.folder = (below / (std::string(process_prefix) + key.prefix)).lexically_normal();
    }
    found.processes.push_back(std::move(process));
  }
  return found;
}

}  // namespace gputap::att
