#include "cli/trace_argument.h"

#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {

Option trace_option(std::string& path) {
  return {"TRACE", "DIR", "The trace; by default the newest in the current directory", &path};
}

Option json_option(bool& json) { return {"--json", "", "Print JSON", &json}; }

std::filesystem::path choose_trace(const std::string& path) {
  if (!path.empty()) return path;
  const std::optional<std::filesystem::path> newest = trace::newest_trace(".");
  if (!newest)
    throw Error("there is no trace in this directory; name one, or record one with 'gputap run'");
  notify(fmt::format("reading the newest trace, {}", printable(newest->native())));
  return *newest;
}

}  // namespace gputap::cli
