#include "cli/differences.h"

#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using Json = nlohmann::ordered_json;

double parse_bound(const std::string& text, std::string_view option) {
  const std::optional<double> bound = text.empty() ? 0 : parse_number<double>(text);
  if (!bound || !(*bound >= 0))
    throw Error("cannot read '{} {}'; give a number such as 1e-5", option, text);
  return *bound;
}

std::string number_text(const Json& number, const char* format = "{}") {
  if (number.is_string()) return number;
  return number.is_number_integer() ? number.dump()
                                    : fmt::format(fmt::runtime(format), number.get<double>());
}

std::string mismatch_text(const std::string& argument, const Json& m) {
  return fmt::format("{}[{}]{}: {} against {}", argument, m["index"].dump(),
                     printable(m["field"].get<std::string>()), number_text(m["a"]),
                     number_text(m["b"]));
}

}  // namespace

void ToleranceOptions::add_to(std::vector<Option>& options) {
  options.push_back(
      {"--rtol", "X", "Let reals differ by this share of the second; by default exact", &relative});
  options.push_back({"--atol", "X", "Let numbers differ by this much more", &absolute});
}

analysis::Tolerance ToleranceOptions::parse() const {
  return {parse_bound(relative, "--rtol"), parse_bound(absolute, "--atol")};
}

std::string differences_text(const Json& differences) {
  const std::string argument = printable(differences["arg"].get<std::string>());
  if (differences["index"].is_null())
    return fmt::format("  {} differs; to see where, record with --capture\n", argument);
  const std::string first =
      fmt::format("    first  {}\n", mismatch_text(argument, differences["earliest"]));
  if (differences["count"].is_null())
    return fmt::format("  {} differs; to see how much, record with --capture\n{}", argument, first);
  const Json& worst = differences["worst"];
  return fmt::format(
      "  {} differs in {} of {}\n{}    worst  {}; error {} absolute, {} relative{}\n", argument,
      count_text(differences["count"]), count_text(differences["elements"], "element"), first,
      mismatch_text(argument, worst), number_text(worst["absolute"], "{:.3g}"),
      number_text(worst["relative"], "{:.3g}"),
      worst["ulps"].is_null() || worst["ulps"] < 0.001
          ? ""
          : ", " + number_text(worst["ulps"], "{:.7g}") + " ULP");
}

}  // namespace gputap::cli
