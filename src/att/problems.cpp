#include "att/problems.h"

#include <fmt/core.h>

#include "att/output/output_file.h"
#include "support/json.h"
#include "support/text.h"

namespace gputap::att {

void write_problems(const std::vector<std::string>& problems, const std::filesystem::path& folder) {
  if (!problems.empty())
    (OutputFile(folder / problems_file) << to_text(nlohmann::json(problems))).flush();
}

std::optional<std::string> instruction_problem(std::string_view dispatch, uint64_t executed,
                                               uint64_t unmatched) {
  if (executed == 0) {
    return fmt::format(
        "{} has no instructions, because none ran on the traced compute unit; launch more "
        "workgroups, or trace another unit with --att-target-cu",
        dispatch);
  }
  if (unmatched == 0) return std::nullopt;
  return fmt::format(
      "{}: {} of {} executed instructions match no code, and are left out of the statistics",
      dispatch, count_text(unmatched), count_text(executed));
}

std::optional<std::string> source_problem(const std::set<std::string>& missing) {
  if (missing.empty()) return std::nullopt;
  return fmt::format(
      "found no source file to copy at {}{}; if the sources moved, use --source-map OLD=NEW",
      *missing.begin(), missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : "");
}

}  // namespace gputap::att
