// What the bodies of functions do with memory, where that is not what its declared type says.
#pragma once

#include <set>
#include <unordered_map>

#include "binary/clang/translation_unit.h"

namespace gputap::binary::clang {

// Follows values from one variable to another through assignments, calls and returns. It ignores
// their order, and which caller a function has, so it errs towards finding a use.
class PointerFlow {
 public:
  explicit PointerFlow(const TranslationUnit& unit);

  // These take a parameter or a variable, and tell of it and of the memory that it points to.
  bool may_hold_float_bits(CXCursor variable) { return float_bits_.contains(node(variable)); }
  // The size of the floats as which alone it is accessed, or else 0.
  uint32_t float_size(CXCursor variable);
  // Whether integers from it are cast to pointers.
  bool holds_addresses(CXCursor variable) { return addresses_.contains(node(variable)); }
  // Whether it points to const, in a source that nowhere gets round a const.
  bool is_only_read(CXCursor parameter) const;
  bool has_float_casts() const { return !float_bits_.empty(); }

 private:
  using Nodes = std::set<size_t>;
  using Edges = std::unordered_map<size_t, Nodes>;
  struct Store {
    Nodes targets;
    Nodes value;
    bool is_cast = false;  // Of an integer to a pointer to floats, with that integer as both.
  };
  struct SameCursor {
    size_t operator()(CXCursor cursor) const { return clang_hashCursor(cursor); }
    bool operator()(CXCursor a, CXCursor b) const { return clang_equalCursors(a, b) != 0; }
  };
  // Two nodes stand for no variable: a float read as an integer, and a pointer cast to one.
  static constexpr size_t punned_float = 0;
  static constexpr size_t punned_pointer = 1;

  static Nodes spread(Nodes nodes, const Edges& edges);
  size_t node(CXCursor declaration);
  void add_origins(CXCursor expression, bool is_place, Nodes& found);
  Nodes origins(CXCursor expression, bool is_place = false);
  void flow(CXCursor value, size_t target);
  void visit(CXCursor cursor, CXCursor function, bool is_place);
  void visit_assignment(CXCursor target, CXCursor value);
  void visit_call(CXCursor call);
  void visit_cast(CXType type, CXCursor operand);
  void conclude();

  std::unordered_map<CXCursor, size_t, SameCursor, SameCursor> nodes_;
  Edges sources_;
  Edges users_;
  std::vector<Store> stores_;
  std::vector<Nodes> cast_integers_;
  std::unordered_map<uint32_t, Nodes> cast_to_floats_;  // By the size of the floats.
  Nodes accessed_otherwise_;
  Nodes float_bits_;
  Nodes addresses_;
  bool sheds_const_ = false;
};

// In it or in any of its parts. A pointer has none.
bool has_floats(CXType type);

}  // namespace gputap::binary::clang
