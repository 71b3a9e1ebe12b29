#include "present/tensor_nans.h"

#include <fmt/format.h>

#include "present/sentences.h"
#include "support/text.h"

namespace gputap::present {
namespace {

using analysis::TensorElement;
using analysis::TensorSource;

// With no more digits than the type has.
std::string tensor_value_text(const TensorElement& element, double value) {
  const wire::TensorType type = element.tensor.type();
  const int bits = type.is_float() && type.scalar ? format_of(*type.scalar).digits + 1 : 24;
  return fmt::format("{:.{}g}", value,
                     std::fabs(value) >= 100 ? 6 : std::clamp(bits * 3 / 10, 2, 6));
}

std::string finite_input_text(const TensorElement& input) {
  if (input.value)
    return tensor_element_text(input) + " was " + tensor_value_text(input, *input.value);
  const std::string min = tensor_value_text(input, input.summary.min);
  if (input.summary.min == input.summary.max) return printable(input.tensor.name) + " was " + min;
  return fmt::format("{} was between {} and {}", printable(input.tensor.name), min,
                     tensor_value_text(input, input.summary.max));
}

}  // namespace

std::string tensor_element_text(const TensorElement& element) {
  const std::string name = printable(element.tensor.name);
  return element.position.empty() ? name
                                  : fmt::format("{}[{}]", name, fmt::join(element.position, ", "));
}

std::string source_text(const analysis::NonFiniteValue& input) {
  const TensorSource source = input.element ? input.element->source : TensorSource{};
  const std::string place = printable(source.op + at_site(source.site));
  switch (source.kind) {
    case TensorSource::Kind::op: return "it came from " + place;
    case TensorSource::Kind::compiled: return "it came from compiled code, in or before " + place;
    case TensorSource::Kind::received: return "it came from another rank";
    case TensorSource::Kind::uninitialized:
      return "it came from torch.empty or the like, so it may be uninitialized";
    case TensorSource::Kind::unknown: break;
  }
  return input.is_nan ? "no operator wrote it, so it came from loaded data, NumPy or an extension"
                      : "";
}

std::string finite_inputs_text(const analysis::NanOperator& op) {
  constexpr size_t most_shown = 6;
  std::vector<std::string> parts;
  for (const TensorElement& input : op.finite_inputs) {
    if (parts.size() < most_shown) parts.push_back(finite_input_text(input));
  }
  if (op.finite_inputs.size() > most_shown)
    parts.push_back(fmt::format("and {} more", op.finite_inputs.size() - most_shown));
  return fmt::to_string(fmt::join(parts, ", "));
}

Json tensor_element_json(const TensorElement& element) {
  const bool has_position = element.position.size() == element.tensor.sizes.size();
  Json json{{"arg", element.tensor.name},
            {"dtype", element.tensor.type().name},
            {"device", element.tensor.device()},
            {"shape", element.tensor.sizes},
            {"position", has_position ? Json(element.position) : Json()},
            {"value", element.value ? float_json(*element.value) : Json()}};
  if (element.summary.min <= element.summary.max)
    json.update({{"min", element.summary.min}, {"max", element.summary.max}});
  const TensorSource& source = element.source;
  if (source.kind == TensorSource::Kind::unknown) return json;
  constexpr std::array kinds{"", "operator", "uninitialized", "received", "compiled"};
  json["source"] = {{"kind", kinds.at(static_cast<size_t>(source.kind))},
                    {"operator", text_or_null(source.op)},
                    {"site", text_or_null(source.site)}};
  return json;
}

}  // namespace gputap::present
