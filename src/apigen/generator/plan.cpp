#include "apigen/generator/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "apigen/generator/type_table.h"
#include "support/error.h"

namespace gputap::apigen {
namespace {

using binary::clang::take;

// A pointer to anything larger is recorded as an address, unless the overlay asks for more.
constexpr long long largest_inferred = 512;

struct Annotation {
  Capture capture = Capture::plain;
  std::string count;
  bool always = false;
  std::string condition;
  std::string element;
  std::string selector;
  std::string constants;
};

Annotation parse_annotation(const std::string& text) {
  static const std::regex grammar(
      R"((plain|text|pairs|in|out)?(?:\[(.*)\])?( always(?: when (\w+))?)?)"
      R"((?: of (\w+))?(?: by (\w+))?(?: ?as (.+))?)");
  std::smatch parts;
  if (!std::regex_match(text, parts, grammar)) throw Error("cannot read the annotation '{}'", text);
  const bool one = !parts[2].matched || parts[2] == "1";
  Annotation annotation{
      Capture::plain, one ? "1" : parts[2].str(), parts[3].matched, parts[4], parts[5], parts[6],
      parts[7]};
  if (parts[1] == "text") annotation.capture = Capture::text;
  if (parts[1] == "pairs") annotation.capture = Capture::pairs;
  if (parts[1] == "in") annotation.capture = one ? Capture::in_one : Capture::in_array;
  if (parts[1] == "out") annotation.capture = one ? Capture::out_one : Capture::out_array;
  return annotation;
}

// What a pointer or array parameter refers to, with its typedef kept. Invalid for other types.
CXType target_of(CXType type) {
  for (const CXType form : {type, clang_getCanonicalType(type)}) {
    if (form.kind == CXType_Pointer) return clang_getPointeeType(form);
    if (form.kind == CXType_IncompleteArray) return clang_getArrayElementType(form);
  }
  return {CXType_Invalid};
}

class Planner {
 public:
  Planner(const Overlay& overlay, TypeTable& types, const Declaration& declaration, uint32_t index)
      : overlay_(overlay),
        types_(types),
        index_(index),
        plan{declaration, overlay.rule_for(declaration.name, declaration.parameter_names)} {
    function.name = declaration.name;
    for (const std::string& name : declaration.parameter_names) {
      plan.variables.push_back(name == "result" || name == "succeeded" ? name + "_" : name);
    }
    name_positions();
    for (size_t i = 0; i < declaration.parameter_names.size(); ++i) add_parameter(i);
    add_roles();
    plan_entry();
    plan_exit();
  }

 private:
  // In a rule's code, $1 to $9 stand for parameters whose names change between versions.
  void name_positions() {
    for (auto& [key, code] : plan.rule.settings) {
      for (size_t at = 0; (at = code.find('$', at)) != std::string::npos;) {
        const size_t index = code[at + 1] - '1';
        if (index >= std::min<size_t>(plan.variables.size(), 9))
          throw Error("there is no parameter '{}'", code.substr(at, 2));
        code.replace(at, 2, plan.variables[index]);
      }
    }
  }

  int index_of(const std::string& name) const {
    if (name.empty()) return none;
    if (name == "result") return the_result;
    if (name == "first") return plan.variables.empty() ? none : 0;
    const auto& names = plan.declaration.parameter_names;
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw Error("there is no parameter '{}'", name);
    return found - names.begin();
  }

  std::string infer_annotation(CXType type) const {
    const CXType target = clang_getCanonicalType(target_of(type));
    if (types_.is_handle(type) || target.kind == CXType_Invalid) return "plain";
    const bool is_const = clang_isConstQualifiedType(target) != 0;
    if (target.kind == CXType_Char_S && is_const) return "text";
    const long long size = clang_Type_getSizeOf(target);
    if (size <= 1 || size > largest_inferred) return "plain";
    return is_const ? "in" : "out";
  }

  Annotation annotation_for(const std::string& name, CXType type) const {
    if (name == overlay_.status_parameter) return parse_annotation("plain always");
    const auto given = plan.rule.parameters.find(name);
    if (given != plan.rule.parameters.end()) {
      Annotation annotation = parse_annotation(given->second);
      // A rule for all functions may meet a parameter of the same name that is no pointer.
      if (annotation.capture == Capture::plain || target_of(type).kind != CXType_Invalid) {
        return annotation;
      }
    }
    return parse_annotation(infer_annotation(type));
  }

  void add_parameter(size_t index) {
    const std::string& name = plan.declaration.parameter_names[index];
    const std::string& variable = plan.variables[index];
    const CXType type = plan.declaration.parameter_types[index];
    const Annotation annotation = annotation_for(name, type);
    const bool plain = annotation.capture == Capture::plain;
    Parameter parameter{name, binary::clang::spelling(type),
                        types_.add(type, plain ? annotation.constants : ""), annotation.capture};
    if (clang_Type_getSizeOf(type) > static_cast<long long>(sizeof(wire::Word))) {
      parameter.capture = Capture::value;
      entry_blobs_.push_back(fmt::format("own_bytes(&{0}, sizeof {0})", variable));
    } else if (annotation.capture == Capture::text) {
      entry_blobs_.push_back(fmt::format("checked_text({})", variable));
    } else if (!plain) {
      capture_target(parameter, variable, target_of(type), annotation);
    }
    entry_words_.push_back(parameter.capture == Capture::value ? "0"
                                                               : fmt::format("word({})", variable));
    if (annotation.always) {
      plan.supply_outputs += fmt::format(
          "  {1} gputap_{0}{{}};\n  if ({0} == nullptr && {2}) {0} = &gputap_{0};\n", variable,
          code_for(target_of(type)), annotation.condition.empty() ? "true" : annotation.condition);
    }
    function.parameters.push_back(std::move(parameter));
  }

  void capture_target(Parameter& parameter, const std::string& variable, CXType target,
                      const Annotation& annotation) {
    const bool retyped = !annotation.element.empty();
    parameter.element =
        retyped ? types_.add(annotation.element) : types_.add(target, annotation.constants);
    parameter.selector = index_of(annotation.selector);
    const std::string unit =
        parameter.element == none
            ? "1"
            : fmt::format("sizeof({})", retyped ? annotation.element : "*" + variable);
    const std::string blob =
        annotation.capture == Capture::pairs
            ? fmt::format("checked_pairs({})", variable)
            : fmt::format("checked_bytes({}, size_t({}) * {})", variable, annotation.count, unit);
    if (parameter.is_output()) {
      // The count may read an output that is supplied only along with this one.
      exit_blobs_.push_back(fmt::format("succeeded && {} ? {} : Blob{{}}", variable, blob));
    } else {
      entry_blobs_.push_back(blob);
    }
  }

  void add_roles() {
    const Rule& rule = plan.rule;
    const CXType result = plan.declaration.result;
    const bool returns_status = std::ranges::count(overlay_.status_types, typedef_name(result)) > 0;
    function.result_type = returns_status ? types_.add_status(result) : types_.add(result);
    function.creates = index_of(rule.setting("creates"));
    if (returns_status) {
      function.status_type = function.result_type;
      function.status_word = 0;
      if (function.creates == the_result) function.creates = none;
    }
    function.parent = index_of(rule.setting("parent"));
    function.retains = index_of(rule.setting("retains"));
    function.releases = index_of(rule.setting("releases"));
    function.builds = index_of(rule.setting("builds"));
    function.queue = index_of(rule.setting("queue"));
    function.writes = index_of(rule.setting("writes"));
    function.reads = index_of(rule.setting("reads"));
    function.offset = index_of(rule.setting("offset"));
    function.work = work_named(rule.setting("work"));
  }

  static int append(std::vector<std::string>& words, const std::string& code) {
    if (code.empty()) return none;
    words.push_back(fmt::format("Word({})", code));
    return words.size() - 1;
  }

  static std::string record_call(uint32_t type, const std::vector<std::string>& words,
                                 const std::vector<std::string>& blobs) {
    return fmt::format("  record({:#x}, {{{}}}, {{{}}});\n", type, fmt::join(words, ", "),
                       fmt::join(blobs, ", "));
  }

  void plan_entry() {
    std::string site = plan.rule.setting("site");
    const bool wants_site =
        function.creates != none || function.builds != none || function.work != wire::Work::none;
    if (site.empty() && wants_site) site = "call_site(site_depth)";
    function.site_word = append(entry_words_, site);
    function.command_word = append(entry_words_, plan.rule.setting("command"));
    function.launch_word = append(entry_words_, plan.rule.setting("launch"));
    function.entry_words = entry_words_.size();
    plan.record_entry =
        record_call(wire::entry_type(overlay_.id, index_), entry_words_, entry_blobs_);
  }

  void plan_exit() {
    const CXType result = plan.declaration.result;
    const bool fits = function.result_type != none && clang_Type_getSizeOf(result) <= 8;
    if (!fits) function.result_type = none;
    std::vector<std::string> words{fits ? "word(result)" : "0"};
    std::string succeeded = function.status_word != none ? "word(result) == 0" : "true";
    const auto& names = plan.declaration.parameter_names;
    if (const auto status = std::ranges::find(names, overlay_.status_parameter);
        status != names.end()) {
      function.status = status - names.begin();
      function.status_type =
          types_.add_status(target_of(plan.declaration.parameter_types[function.status]));
      function.status_word = append(words, fmt::format("succeeded ? 0 : word(*{})", *status));
      succeeded = fmt::format("word(result) != 0 || *{} == 0", *status);
    } else if (function.creates == the_result) {
      function.fails_with_null = true;
      succeeded = "word(result) != 0";
    }
    // Some statuses are answers: "not ready", or an earlier call's error.
    std::string failed = "!succeeded";
    if (const std::string fails = plan.rule.setting("fails"); !fails.empty()) {
      if (function.status_word != 0) throw Error("'fails' needs a function that returns a status");
      failed += fmt::format(" && ({})", fails);
      function.status_word = append(words, failed + " ? word(result) : 0");
    }
    if (const std::string bytes = plan.rule.setting("bytes"); !bytes.empty()) {
      function.bytes_word = append(words, fmt::format("succeeded ? ({}) : 0", bytes));
    }
    function.written_word = append(words, plan.rule.setting("written"));
    function.exit_words = words.size();
    plan.judge = fmt::format("  [[maybe_unused]] const bool succeeded = {};\n", succeeded);
    if (function.site_word == none && succeeded != "true") {
      plan.record_exit += fmt::format("  if ({}) record_failure_site(site_depth);\n", failed);
    }
    plan.record_exit += record_call(wire::exit_type(overlay_.id, index_), words, exit_blobs_);
  }

  const Overlay& overlay_;
  TypeTable& types_;
  uint32_t index_;
  std::vector<std::string> entry_words_;
  std::vector<std::string> entry_blobs_;
  std::vector<std::string> exit_blobs_;

 public:
  FunctionPlan plan;
  Function function;
};

}  // namespace

std::string code_for(CXType type) {
  return fmt::format("std::type_identity_t<{}>", take(clang_getTypeSpelling(type)));
}

Plan make_plan(const Header& header, const Overlay& overlay,
               const std::vector<Declaration>& declarations) {
  Plan plan{{overlay.name, overlay.id}};
  plan.description.handles.insert(overlay.handles.begin(), overlay.handles.end());
  TypeTable types(header, overlay, plan.description);
  for (const Declaration& declaration : declarations) {
    try {
      Planner planner(overlay, types, declaration, plan.functions.size());
      plan.description.functions.push_back(std::move(planner.function));
      plan.functions.push_back(std::move(planner.plan));
    } catch (const Error& error) {
      throw Error("in the rules for {}: {}", declaration.name, error.what());
    }
  }
  for (const auto& [type, patterns] : overlay.selected) {
    const int index = types.add(type);
    for (const auto& [constant, heading] : header.constants()) {
      if (matches(patterns, constant.name))
        plan.description.selected.emplace(constant.value, index);
    }
  }
  return plan;
}

}  // namespace gputap::apigen
