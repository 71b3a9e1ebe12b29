#include "binary/clang/pointer_flow.h"

#include <algorithm>

namespace gputap::binary::clang {
namespace {

CXType type_of(CXCursor cursor) { return clang_getCanonicalType(clang_getCursorType(cursor)); }

bool is_array(CXType type) {
  return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
}

bool is_address(CXType type) { return type.kind == CXType_Pointer || is_array(type); }

CXType target_of(CXType address) {
  return clang_getCanonicalType(is_array(address) ? clang_getElementType(address)
                                                  : clang_getPointeeType(address));
}

// Of a float or of those in a vector. Zero for any other type.
uint32_t size_of_floats(CXType type) {
  switch (type.kind) {
    case CXType_ExtVector:
    case CXType_Vector: return size_of_floats(clang_getCanonicalType(clang_getElementType(type)));
    case CXType_Half:
    case CXType_Float16: return 2;
    case CXType_Float: return 4;
    case CXType_Double: return 8;
    default: return 0;
  }
}

bool is_unary(CXCursor cursor, CXUnaryOperatorKind kind) {
  return cursor.kind == CXCursor_UnaryOperator && clang_getCursorUnaryOperatorKind(cursor) == kind;
}

bool is_binary(CXCursor cursor, CXBinaryOperatorKind first, CXBinaryOperatorKind last) {
  if (cursor.kind != CXCursor_BinaryOperator && cursor.kind != CXCursor_CompoundAssignOperator)
    return false;
  const CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
  return kind >= first && kind <= last;
}

bool is_conversion(CXCursor cursor) {
  return cursor.kind == CXCursor_CStyleCastExpr || cursor.kind == CXCursor_UnexposedExpr ||
         cursor.kind == CXCursor_CXXReinterpretCastExpr ||
         cursor.kind == CXCursor_CXXStaticCastExpr;
}

bool puns_float(CXCursor cursor, CXCursor operand) {
  const CXType to = type_of(cursor), from = type_of(operand);
  if (cursor.kind == CXCursor_MemberRefExpr) {
    const CXCursor record = clang_getCursorSemanticParent(clang_getCursorReferenced(cursor));
    return record.kind == CXCursor_UnionDecl && has_floats(type_of(record));
  }
  if (!is_conversion(cursor)) return false;
  if (is_address(to) && is_address(from))
    return has_floats(target_of(from)) && !has_floats(target_of(to));
  // libclang shows as_int(x) as it does an implicit conversion, but that starts where x does.
  const auto start = [](CXCursor of) { return clang_getRangeStart(clang_getCursorExtent(of)); };
  return cursor.kind == CXCursor_UnexposedExpr && size_of_floats(from) != 0 &&
         clang_equalLocations(start(cursor), start(operand)) == 0;
}

bool points_to_const(CXType type) {
  // An array keeps its elements' qualifiers.
  return is_address(type) &&
         clang_isConstQualifiedType(is_array(type) ? type : target_of(type)) != 0;
}

// Whether the predicate holds for it, or for any element or field within it.
bool any_part(CXType type, bool (*predicate)(CXType)) {
  type = clang_getCanonicalType(type);
  if (is_array(type)) return any_part(target_of(type), predicate);
  if (type.kind == CXType_Atomic) return any_part(clang_Type_getValueType(type), predicate);
  if (type.kind != CXType_Record) return predicate(type);
  struct Search {
    bool (*predicate)(CXType);
    bool found;
  } search{predicate, false};
  clang_Type_visitFields(
      type,
      [](CXCursor field, CXClientData data) {
        auto& own = *static_cast<Search*>(data);
        own.found = own.found || any_part(clang_getCursorType(field), own.predicate);
        return CXVisit_Continue;
      },
      &search);
  return search.found;
}

// By a cast, or by reading a stored pointer as another type.
bool may_shed_const(CXCursor cursor, CXCursor operand) {
  const auto holds_pointer = [](CXType type) { return any_part(type, is_address); };
  const CXType to = type_of(cursor), from = type_of(operand);
  if (cursor.kind == CXCursor_GCCAsmStmt) return true;
  if (cursor.kind == CXCursor_UnionDecl) return holds_pointer(to);
  if (!is_conversion(cursor) || !is_address(from) || to.kind == CXType_Bool ||
      to.kind == CXType_Void)
    return false;
  if (points_to_const(from) && !points_to_const(to)) return true;
  if (!is_address(to)) return holds_pointer(target_of(from));
  return (holds_pointer(target_of(from)) || holds_pointer(target_of(to))) &&
         clang_equalTypes(clang_getUnqualifiedType(target_of(from)),
                          clang_getUnqualifiedType(target_of(to))) == 0;
}

CXCursor definition_called_by(CXCursor call) {
  return clang_getCursorDefinition(clang_getCursorReferenced(call));
}

}  // namespace

bool has_floats(CXType type) {
  return any_part(type, [](CXType part) { return size_of_floats(part) != 0; });
}

PointerFlow::PointerFlow(const TranslationUnit& unit) {
  for (const CXCursor cursor : children(unit.root())) {
    if (clang_isCursorDefinition(cursor) != 0) visit(cursor, cursor, false);
  }
  conclude();
}

bool PointerFlow::is_only_read(CXCursor parameter) const {
  return !sheds_const_ && points_to_const(type_of(parameter));
}

uint32_t PointerFlow::float_size(CXCursor variable) {
  uint32_t found = 0;
  for (const auto& [size, nodes] : cast_to_floats_) {
    if (!nodes.contains(node(variable))) continue;
    if (found != 0) return 0;
    found = size;
  }
  return accessed_otherwise_.contains(node(variable)) ? 0 : found;
}

PointerFlow::Nodes PointerFlow::spread(Nodes nodes, const Edges& edges) {
  for (std::vector pending(nodes.begin(), nodes.end()); !pending.empty();) {
    const auto next = edges.find(pending.back());
    pending.pop_back();
    if (next == edges.end()) continue;
    for (const size_t each : next->second) {
      if (nodes.insert(each).second) pending.push_back(each);
    }
  }
  return nodes;
}

size_t PointerFlow::node(CXCursor declaration) {
  return nodes_.try_emplace(clang_getCanonicalCursor(declaration), nodes_.size() + 2).first->second;
}

// The variables whose bits may be in its value. For a place, those that lead to its address.
void PointerFlow::add_origins(CXCursor expression, bool is_place, Nodes& found) {
  const CXType type = type_of(expression);
  if (clang_isExpression(expression.kind) == 0 || expression.kind == CXCursor_UnaryExpr ||
      (!is_place && size_of_floats(type) != 0) ||
      is_binary(expression, CXBinaryOperator_LT, CXBinaryOperator_NE))
    return;
  if (expression.kind == CXCursor_DeclRefExpr) {
    const CXCursor target = clang_getCursorReferenced(expression);
    if (target.kind == CXCursor_VarDecl || target.kind == CXCursor_ParmDecl)
      found.insert(node(target));
    return;
  }
  if (expression.kind == CXCursor_CallExpr &&
      clang_Cursor_isNull(definition_called_by(expression)) == 0) {
    found.insert(node(definition_called_by(expression)));
    return;
  }
  std::vector<CXCursor> parts = children(expression);
  if (parts.empty()) return;
  if (!is_place && puns_float(expression, parts.back())) found.insert(punned_float);
  if (is_conversion(expression) && !is_address(type) && is_address(type_of(parts.back())))
    found.insert(punned_pointer);
  if (expression.kind == CXCursor_ConditionalOperator) parts.erase(parts.begin());
  // An index or an offset says where in an array, and not in which.
  const auto is_offset = [](CXCursor part) { return !is_address(type_of(part)); };
  if ((expression.kind == CXCursor_ArraySubscriptExpr || is_address(type)) &&
      !std::ranges::all_of(parts, is_offset))
    std::erase_if(parts, is_offset);
  for (const CXCursor part : parts)
    add_origins(part, is_place || is_unary(expression, CXUnaryOperator_AddrOf), found);
}

PointerFlow::Nodes PointerFlow::origins(CXCursor expression, bool is_place) {
  Nodes found;
  add_origins(expression, is_place, found);
  return found;
}

void PointerFlow::flow(CXCursor value, size_t target) {
  for (const size_t source : origins(value)) {
    sources_[target].insert(source);
    users_[source].insert(target);
  }
}

void PointerFlow::visit(CXCursor cursor, CXCursor function, bool is_place) {
  if (cursor.kind == CXCursor_UnaryExpr) return;  // sizeof
  if (cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod) function = cursor;
  const std::vector<CXCursor> parts = children(cursor);
  if (parts.empty()) return;
  sheds_const_ = sheds_const_ || may_shed_const(cursor, parts.back());
  const CXType type = type_of(cursor);
  const bool is_access = cursor.kind == CXCursor_ArraySubscriptExpr ||
                         cursor.kind == CXCursor_MemberRefExpr ||
                         is_unary(cursor, CXUnaryOperator_Deref);
  if (is_access && !is_place && size_of_floats(type) == 0 && !is_array(type))
    accessed_otherwise_.merge(origins(cursor, true));
  if (cursor.kind == CXCursor_VarDecl) flow(parts.back(), node(cursor));
  if (cursor.kind == CXCursor_ReturnStmt) flow(parts.back(), node(function));
  if (cursor.kind == CXCursor_CallExpr) visit_call(cursor);
  if (is_binary(cursor, CXBinaryOperator_Assign, CXBinaryOperator_OrAssign))
    visit_assignment(parts.front(), parts.back());
  if (is_conversion(cursor) && type.kind == CXType_Pointer) visit_cast(type, parts.back());
  for (const CXCursor part : parts) {
    visit(part, function,
          is_unary(cursor, CXUnaryOperator_AddrOf) ||
              (is_place && cursor.kind == CXCursor_ParenExpr));
  }
}

void PointerFlow::visit_assignment(CXCursor target, CXCursor value) {
  const bool is_variable = target.kind == CXCursor_DeclRefExpr;
  if (!is_variable || clang_Cursor_hasVarDeclGlobalStorage(clang_getCursorReferenced(target)) == 1)
    stores_.push_back({origins(target, true), origins(value)});
  // A pointer may be kept in a struct or an array, and taken from there.
  if (!is_variable && !is_address(type_of(value))) return;
  for (const size_t variable : origins(target, true)) flow(value, variable);
}

void PointerFlow::visit_call(CXCursor call) {
  const CXCursor definition = definition_called_by(call);
  // Built-in functions, such as vstore4 and atomic_xchg, store their other arguments.
  Store store;
  for (int i = 0; i < clang_Cursor_getNumArguments(call); ++i) {
    const CXCursor argument = clang_Cursor_getArgument(call, i);
    const CXType type = type_of(argument);
    if (i < clang_Cursor_getNumArguments(definition)) {
      flow(argument, node(clang_Cursor_getArgument(definition, i)));
      continue;
    }
    if (is_address(type) && has_floats(target_of(type))) continue;
    store.value.merge(origins(argument));
    if (is_address(type)) store.targets.merge(origins(argument));
  }
  accessed_otherwise_.insert(store.targets.begin(), store.targets.end());
  if (!store.targets.empty()) stores_.push_back(std::move(store));
}

void PointerFlow::visit_cast(CXType type, CXCursor operand) {
  const CXType from = type_of(operand), to = target_of(type);
  const uint32_t size = size_of_floats(to);
  if (!is_address(from)) {
    cast_integers_.push_back(origins(operand));
    if (!has_floats(to)) return;
    // Only a pointer that went through an integer is cast to floats, and not a table of addresses.
    stores_.push_back({origins(operand), origins(operand), true});
  } else if (has_floats(to) &&
             (!has_floats(target_of(from)) || size_of_floats(target_of(from)) != size)) {
    float_bits_.merge(origins(operand));
    (size != 0 ? cast_to_floats_[size] : accessed_otherwise_).merge(origins(operand));
  }
}

void PointerFlow::conclude() {
  const Nodes from_pointers = spread({punned_pointer}, users_);
  const auto any_in = [](const Nodes& nodes, const Nodes& set) {
    return std::ranges::any_of(nodes, [&](size_t each) { return set.contains(each); });
  };
  for (const Nodes& integer : cast_integers_) {
    if (!any_in(integer, from_pointers)) addresses_.insert(integer.begin(), integer.end());
  }
  for (size_t count = SIZE_MAX; count != stores_.size();) {
    count = stores_.size();
    float_bits_ = spread(std::move(float_bits_), sources_);
    float_bits_.erase(punned_pointer);
    float_bits_.erase(punned_float);
    Nodes holders = float_bits_;
    holders.insert(punned_float);
    holders = spread(std::move(holders), users_);
    std::erase_if(stores_, [&](const Store& store) {
      if (!any_in(store.value, store.is_cast ? from_pointers : holders)) return false;
      float_bits_.insert(store.targets.begin(), store.targets.end());
      if (store.is_cast) accessed_otherwise_.insert(store.targets.begin(), store.targets.end());
      return true;
    });
  }
  addresses_ = spread(std::move(addresses_), sources_);
  accessed_otherwise_ = spread(std::move(accessed_otherwise_), sources_);
  for (auto& [size, nodes] : cast_to_floats_) nodes = spread(std::move(nodes), sources_);
}

}  // namespace gputap::binary::clang
