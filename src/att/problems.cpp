#include "att/problems.h"

#include <fmt/core.h>

#include "support/text.h"

namespace gputap::att {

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

}  // namespace gputap::att
