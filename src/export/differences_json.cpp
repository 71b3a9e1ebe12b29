#include "export/differences_json.h"

#include <fmt/core.h>

#include "support/json.h"
#include "support/text.h"

namespace gputap::exporting {
namespace {

using analysis::ArgumentDifference;
using analysis::Divergence;
using Json = nlohmann::ordered_json;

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

Json list_json(const std::vector<ArgumentDifference>& list) {
  Json items = Json::array();
  for (const ArgumentDifference& each : list) {
    items.push_back(differences_json(each.name, each.differences.value_or(analysis::Differences{}),
                                     each.is_counted));
    if (each.is_scalar) items.back()["scalar"] = true;
    if (each.may_be_leftovers) items.back()["may_be_leftovers"] = true;
  }
  return items;
}

}  // namespace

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

Json divergence_json(const Divergence& divergence) {
  const Json outputs = list_json(divergence.outputs);
  Json json{{"launch", divergence.launches[0]}, {"kernel", divergence.kernel}};
  json.update(outputs[0]);
  json.update(Json{{"launch_b", divergence.launches[1]},
                   {"site", divergence.sites[0]},
                   {"site_b", divergence.sites[1]},
                   {"pid", divergence.processes[0].pid},
                   {"pid_b", divergence.processes[1].pid},
                   {"inputs_differ", !divergence.inputs.empty()},
                   {"inputs_identical", divergence.inputs_are_identical},
                   {"unset", divergence.unset},
                   {"outputs", outputs},
                   {"inputs", list_json(divergence.inputs)}});
  return json;
}

}  // namespace gputap::exporting
