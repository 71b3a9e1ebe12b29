#include "apigen/generator/cupti.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "apigen/generator/wrappers.h"

namespace gputap::apigen {
namespace {

using binary::clang::children;
using binary::clang::take;

constexpr std::string_view driver_prefix = "CUPTI_DRIVER_TRACE_CBID_";
constexpr std::string_view runtime_prefix = "CUPTI_RUNTIME_TRACE_CBID_";

// "cudaMemcpy_ptds_v7000", from its id's name.
std::string variant_name(const std::string& callback) {
  return callback.substr(callback.starts_with(driver_prefix) ? driver_prefix.size()
                                                             : runtime_prefix.size());
}

std::string handler(const FunctionPlan& plan, size_t index) {
  const Declaration& declaration = plan.declaration;
  const std::string variant = variant_name(declaration.callback);
  std::string parameters;
  for (size_t i = 0; i < plan.variables.size(); ++i) {
    parameters += fmt::format(
        "  const auto {} = static_cast<const {}_params*>(gputap_data.functionParams)->{};\n",
        plan.variables[i], variant, declaration.parameter_names[i]);
  }
  return fmt::format(
      R"(
static void handle_{index}(const CUpti_CallbackData& gputap_data, bool gputap_recorded) {{
  [[maybe_unused]] const Callback call{{gputap_data, gputap_recorded, {per_thread}}};
{parameters}  if (gputap_data.callbackSite == CUPTI_API_ENTER) {{
  if (gputap_recorded) {record_entry}{before}  return;
  }}
  const auto result = *static_cast<const {result}*>(gputap_data.functionReturnValue);
{judge}{amend}  if (gputap_recorded) {{
{record_exit}  }}
{after}}}
)",
      fmt::arg("index", index), fmt::arg("per_thread", declaration.null_is_per_thread()),
      fmt::arg("parameters", parameters), fmt::arg("record_entry", plan.record_entry),
      fmt::arg("before", statement(plan.rule, "before")),
      fmt::arg("amend", statement(plan.rule, "amend")),
      fmt::arg("result", code_for(declaration.result)), fmt::arg("judge", plan.judge),
      fmt::arg("record_exit", plan.record_exit), fmt::arg("after", statement(plan.rule, "after")));
}

}  // namespace

std::vector<Declaration> cupti_declarations(const Header& header, const Overlay& overlay) {
  static const std::regex variant_suffix("(_v[0-9]+|_ptsz|_ptds)+$");
  std::vector<Declaration> declarations;
  for (const CXCursor enumeration : header.top_level()) {
    if (enumeration.kind != CXCursor_EnumDecl) continue;
    for (const CXCursor id : children(enumeration)) {
      const std::string callback = take(clang_getCursorSpelling(id));
      const bool is_driver = callback.starts_with(driver_prefix);
      if (!is_driver && !callback.starts_with(runtime_prefix)) continue;
      const std::string variant = variant_name(callback);
      Declaration declaration{std::regex_replace(variant, variant_suffix, ""),
                              *header.find_typedef(is_driver ? "CUresult" : "cudaError_t"),
                              {},
                              {},
                              callback};
      if (!variant.starts_with("cu") || any_matches(overlay.skip, declaration.name)) continue;
      const std::optional<CXType> fields = header.find_typedef(variant + "_params");
      for (const CXCursor field :
           fields ? children(clang_getTypeDeclaration(clang_getCanonicalType(*fields)))
                  : std::vector<CXCursor>()) {
        declaration.parameter_names.push_back(take(clang_getCursorSpelling(field)));
        declaration.parameter_types.push_back(clang_getCursorType(field));
      }
      declarations.push_back(std::move(declaration));
    }
  }
  // A variant with no struct beside one that has it is a function that this toolkit has dropped.
  std::erase_if(declarations, [all = declarations](const Declaration& declaration) {
    return declaration.parameter_names.empty() && !declaration.name.ends_with("Synchronize") &&
           std::ranges::any_of(all, [&](const Declaration& other) {
             return other.name == declaration.name && !other.parameter_names.empty();
           });
  });
  return declarations;
}

std::string cupti_callbacks_source(const Plan& plan, const Overlay& overlay) {
  std::string handlers;
  std::array<std::string, 2> cases;
  for (size_t i = 0; i < plan.functions.size(); ++i) {
    const std::string& callback = plan.functions[i].declaration.callback;
    handlers += handler(plan.functions[i], i);
    cases[callback.starts_with(driver_prefix) ? 0 : 1] +=
        fmt::format("    case {}: return handle_{};\n", callback, i);
  }
  return fmt::format(R"({}#include "{}"

namespace gputap::inject::{} {{
{}
Handler handler_for(CUpti_CallbackDomain domain, CUpti_CallbackId id) {{
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) switch (id) {{
{}  }}
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) switch (id) {{
{}  }}
  return nullptr;
}}

}}
)",
                     preamble(overlay), overlay.hooks, overlay.name, handlers, cases[0], cases[1]);
}

}  // namespace gputap::apigen
