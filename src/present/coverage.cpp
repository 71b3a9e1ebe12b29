#include "present/coverage.h"

#include <fmt/core.h>

#include "support/text.h"

namespace gputap::present {

std::string coverage_text(const analysis::Coverage& coverage, bool has_finding) {
  constexpr size_t max_lines = 12;
  if (coverage.is_complete()) return "";
  std::string text = has_finding ? "Not everything was examined:\n"
                                 : "Inconclusive, because not everything was examined:\n";
  const auto& gaps = coverage.gaps();
  for (size_t i = 0; i < std::min(gaps.size(), max_lines); ++i) {
    const auto& [reason, count, counts_launches] = gaps[i];
    text += "  ";
    if (counts_launches) text += count_text(count, "launch", "launches") + ": ";
    text += printable(reason);
    if (!counts_launches && count > 1) text += fmt::format(" ({} times)", count_text(count));
    text += '\n';
  }
  if (gaps.size() > max_lines)
    text += fmt::format("  and {} more, which --json lists\n", count_text(gaps.size() - max_lines));
  return text;
}

Json coverage_json(const analysis::Coverage& coverage) {
  return json_array(coverage.gaps(), [](const analysis::Coverage::Gap& gap) {
    return Json{{"reason", gap.reason}, {"count", gap.count}};
  });
}

}  // namespace gputap::present
