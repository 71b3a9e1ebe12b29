#include "cli/tolerance_options.h"

#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

double parse_bound(const std::string& text, std::string_view option) {
  const std::optional<double> bound = text.empty() ? 0 : parse_number<double>(text);
  if (!bound || !(*bound >= 0))
    throw Error("cannot read '{} {}'; give a number such as 1e-5", option, text);
  return *bound;
}

}  // namespace

void ToleranceOptions::add_to(std::vector<Option>& options) {
  options.push_back({"--rtol", "X", "Relative tolerance for floats; by default exact", &relative});
  options.push_back({"--atol", "X", "Absolute tolerance, which adds to that", &absolute});
}

analysis::Tolerance ToleranceOptions::parse() const {
  return {parse_bound(relative, "--rtol"), parse_bound(absolute, "--atol")};
}

}  // namespace gputap::cli
