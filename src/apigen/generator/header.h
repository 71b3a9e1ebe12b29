#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apigen/generator/overlay.h"
#include "binary/clang/translation_unit.h"

namespace gputap::apigen {

struct Declaration {
  std::string name;
  CXType result;
  std::vector<std::string> parameter_names;
  std::vector<CXType> parameter_types;
  std::string callback;  // For CUPTI: the name of its callback id.
};

// The headers of one API, parsed. Its types hold as long as it does.
class Header {
 public:
  Header(const Overlay& overlay, std::vector<std::string> compiler_arguments);

  const std::vector<Declaration>& functions() const { return functions_; }
  const std::vector<CXCursor>& top_level() const { return top_level_; }
  std::optional<CXType> find_typedef(const std::string& name) const;

  // Integer macros, in the order of their definitions.
  struct Constant {
    binary::Enumerator enumerator;
    std::string heading;  // The comment above its run of definitions, in lower case.
  };
  const std::vector<Constant>& constants() const { return constants_; }

 private:
  void read_function(CXCursor cursor);
  void read_constants(const std::vector<CXCursor>& macros);

  std::string includes_;
  std::vector<std::string> arguments_;
  binary::clang::TranslationUnit unit_;
  std::vector<CXCursor> top_level_;
  std::vector<Declaration> functions_;
  std::map<std::string, CXType> typedefs_;
  std::vector<Constant> constants_;
};

std::string include_lines(const std::vector<std::string>& headers);
std::string lower_case(std::string text);

}  // namespace gputap::apigen
