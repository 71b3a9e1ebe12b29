#include "apigen/generator/type_table.h"

#include <algorithm>
#include <sstream>

#include "support/error.h"
#include "support/json.h"

namespace gputap::apigen {
namespace {

using binary::Type;
using binary::clang::take;

bool is_bit_set(CXType written) {
  for (std::string name; !(name = typedef_name(written)).empty();
       written = clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(written))) {
    if (name.ends_with("bitfield")) return true;
  }
  return false;
}

}  // namespace

bool decays(CXType type) {
  const CXTypeKind kind = clang_getCanonicalType(type).kind;
  return kind == CXType_ConstantArray || kind == CXType_IncompleteArray ||
         kind == CXType_VariableArray || kind == CXType_FunctionProto ||
         kind == CXType_FunctionNoProto;
}

std::string typedef_name(CXType type) {
  if (type.kind == CXType_Elaborated) type = clang_Type_getNamedType(type);
  return type.kind == CXType_Typedef ? take(clang_getTypedefName(type)) : "";
}

TypeTable::TypeTable(const Header& header, const Overlay& overlay, Description& description)
    : header_(header), overlay_(overlay), description_(description) {
  if (overlay.constants_follow_comments) {
    for (const auto& [enumerator, heading] : header.constants()) {
      // A heading is a list of types, as in "cl_mem_flags and cl_svm_mem_flags", or free text.
      std::istringstream words(heading);
      std::string word;
      if (!(words >> word) || !header.find_typedef(word)) {
        groups_[heading].push_back(enumerator);
        continue;
      }
      do {
        if (header.find_typedef(word)) groups_[word].push_back(enumerator);
      } while (words >> word);
    }
  }
  for (const auto& [name, patterns] : overlay.constants) {
    std::vector<binary::Enumerator>& group = groups_[lower_case(name)];
    for (const std::string& pattern : patterns) {
      const auto other = groups_.find(lower_case(pattern));
      if (other != groups_.end() && &other->second != &group) {
        group.insert(group.end(), other->second.begin(), other->second.end());
      }
    }
    for (const auto& constant : header.constants()) {
      if (any_matches(patterns, constant.enumerator.name)) group.push_back(constant.enumerator);
    }
  }
}

bool TypeTable::is_handle(CXType type) const {
  return overlay_.handles.contains(typedef_name(type));
}

std::pair<size_t, size_t> TypeTable::variables_for(CXType type) const {
  const auto& all = header_.named_handles();
  const auto run =
      std::ranges::equal_range(all, typedef_name(type), {}, &Header::NamedHandle::type);
  if (run.empty() || run.front().symbol.empty()) return {};
  return {run.begin() - all.begin(), run.end() - all.begin()};
}

// Of several names for one value, the first stands.
void TypeTable::name_values(Type& type, const std::string& group) const {
  const auto found = groups_.find(lower_case(group));
  if (found == groups_.end()) throw Error("the headers have no constants for '{}'", group);
  type.kind = Type::Kind::enumeration;
  type.flags = found->first.ends_with("flags");
  type.enumerators.clear();
  for (const binary::Enumerator& enumerator : found->second) {
    if (std::ranges::count(type.enumerators, enumerator.value, &binary::Enumerator::value) == 0) {
      type.enumerators.push_back(enumerator);
    }
  }
}

void TypeTable::refine(CXType written, Type& type) const {
  const std::string name = typedef_name(written);
  const bool is_integer =
      type.kind == Type::Kind::signed_integer || type.kind == Type::Kind::unsigned_integer;
  if (is_handle(written) || std::ranges::count(overlay_.addresses, name) > 0) {
    type = {Type::Kind::pointer, name, type.size};
    for (const Header::NamedHandle& handle : header_.named_handles()) {
      if (handle.type == name) type.enumerators.push_back(handle.enumerator);
    }
  } else if (is_integer && !name.empty() && groups_.contains(lower_case(name))) {
    name_values(type, name);
    type.name = name;
    type.flags = type.flags || is_bit_set(written);
  } else if (type.kind == Type::Kind::pointer) {
    type = {Type::Kind::pointer, "void*", type.size};
  }
}

int TypeTable::intern(const Type& type) {
  const auto [entry, added] = indices_.emplace(to_text(nlohmann::json(type)), indices_.size());
  if (added) description_.types.push_back(type);
  return entry->second;
}

int TypeTable::add(CXType type, const std::string& constants, bool is_parameter) {
  const CXTypeKind kind = clang_getCanonicalType(type).kind;
  if (kind == CXType_Void || kind == CXType_Invalid) return none;
  if (decays(type) && (kind != CXType_ConstantArray || is_parameter)) {
    return intern({Type::Kind::pointer, "void*", sizeof(void*)});
  }
  Type result =
      binary::clang::describe(type, [this](CXType written, Type& t) { refine(written, t); });
  if (!constants.empty()) name_values(result, constants);
  return intern(result);
}

int TypeTable::add(const std::string& spelling) {
  if (spelling == "char[]") return intern({Type::Kind::signed_integer, "char", 1});
  const size_t as = spelling.find(" as ");
  const std::optional<CXType> type = header_.find_typedef(spelling.substr(0, as));
  if (!type) throw Error("the headers have no type '{}'", spelling.substr(0, as));
  return add(*type, as == std::string::npos ? "" : spelling.substr(as + 4));
}

int TypeTable::add_status(CXType type) { return add(type, overlay_.status_constants); }

}  // namespace gputap::apigen
