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

Json number_json(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

// With the digits that its type has.
Json value_json(long double exact, wire::Scalar scalar) {
  if (!is_real(scalar) && exact == std::trunc(exact) && exact >= INT64_MIN && exact <= UINT64_MAX)
    return exact < 0 ? Json(static_cast<int64_t>(exact)) : Json(static_cast<uint64_t>(exact));
  const auto value = static_cast<double>(exact);
  const bool is_narrow =
      std::isfinite(value) && value == static_cast<float>(value) && scalar != wire::Scalar::f64;
  return number_json(is_narrow ? *parse_number<double>(fmt::format("{}", static_cast<float>(value)))
                               : value);
}

Json mismatch_json(const analysis::Mismatch& m) {
  return {{"index", m.index},
          {"field", m.path},
          {"a", value_json(m.first, m.scalar)},
          {"b", value_json(m.second, m.scalar)},
          {"absolute", number_json(m.absolute)},
          {"relative", number_json(m.relative)},
          {"ulps", m.ulps ? Json(*m.ulps) : Json()}};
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

Json differences_json(const std::string& argument, const analysis::Differences& differences,
                      bool is_counted) {
  if (differences.count == 0) return {{"arg", argument}, {"index", nullptr}, {"count", nullptr}};
  Json json{{"arg", argument},
            {"index", differences.first.index},
            {"count", is_counted ? Json(differences.count) : Json()},
            {"earliest", mismatch_json(differences.first)}};
  if (is_counted)
    json.update(
        Json{{"elements", differences.compared}, {"worst", mismatch_json(differences.worst)}});
  return json;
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
      worst["ulps"].is_null() ? "" : ", " + number_text(worst["ulps"], "{:.7g}") + " ULP");
}

}  // namespace gputap::cli
