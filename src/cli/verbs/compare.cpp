#include <cmath>

#include "cli/compare_output.h"
#include "cli/trace_argument.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;

struct CompareOptions {
  std::string before;
  std::string after;
  std::string limit;
  bool all = false;
  bool json = false;
};

std::optional<double> parse_limit(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const bool is_percent = text.ends_with('%');
  const std::optional<double> number =
      parse_number<double>(text.substr(0, text.size() - (is_percent ? 1 : 0)));
  // A bare 0.05 could mean 5% or a hundredth of that.
  if (!number || !std::isfinite(*number) || *number < 0 ||
      (!is_percent && *number > 0 && *number < 1))
    throw Error("cannot read '--fail-over {}'; give a percentage such as 5%", text);
  return *number / 100;
}

std::vector<fs::path> traces_of(const std::string& side) {
  std::vector<fs::path> traces;
  if (!fs::exists(side) && side.find(',') != std::string::npos) {
    for (const std::string_view path : split(side, ',')) traces.emplace_back(path);
  } else if (fs::is_directory(side) && !trace::is_trace(side)) {
    for (const fs::path& path : fs::directory_iterator(side)) {
      if (trace::is_trace(path)) traces.push_back(path);
    }
    std::ranges::sort(traces);
  }
  if (traces.empty()) traces.emplace_back(side);
  return traces;
}

std::vector<analysis::RunFigures> measure(const std::string& side) {
  std::vector<analysis::RunFigures> runs;
  for (const fs::path& path : traces_of(side)) {
    model::Trace trace(path);
    const analysis::RunFigures& run = runs.emplace_back(analysis::measure_run(trace));
    if (run.calls.empty())
      throw Error("{} holds no calls, so there is nothing to compare; record it again",
                  path.string());
    if (!run.is_complete)
      notify(fmt::format("{} is incomplete; 'gputap report' says how", path.string()));
    if (run.is_disturbed)
      notify(fmt::format("{} has disturbed times: launches were held up to look at their data",
                         path.string()));
  }
  return runs;
}

int compare(const CompareOptions& settings) {
  const std::optional<double> limit = parse_limit(settings.limit);
  const std::vector<analysis::RunFigures> before = measure(settings.before),
                                          after = measure(settings.after);
  const analysis::Regressions result = analysis::compare_runs(before, after, limit);
  if (settings.json) {
    print_regressions_json(result, before.size(), after.size());
  } else {
    print_regressions(result, settings.all);
    if (before.size() + after.size() == 2) {
      std::fflush(stdout);
      notify(
          "with one run a side, the noise between runs is assumed; give folders of runs to measure "
          "it");
    }
  }
  return result.failures().empty() ? 0 : exit_finding;
}

}  // namespace

Verb compare_verb() {
  const auto settings = std::make_shared<CompareOptions>();
  return {"compare",
          "What got slower",
          "gputap compare before.gputap after.gputap --fail-over 5%",
          {{"A", "", "Before: a trace, a folder of traces, or several with commas between",
            &settings->before, true},
           {"B", "", "After, in the same way", &settings->after, true},
           {"--fail-over", "PERCENT", "Exit with 1 if a kernel is surely slower by more than this",
            &settings->limit},
           {"-a,--all", "", "Print every row, and names in full", &settings->all},
           json_option(settings->json)},
          [settings] { return compare(*settings); }};
}

}  // namespace gputap::cli
