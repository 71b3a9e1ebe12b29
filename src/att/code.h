#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "att/code_object.h"
#include "att/mnemonics.h"
#include "att/wave.h"

namespace gputap::att {

using CodeObjectFiles = std::map<uint64_t, std::filesystem::path>;  // By id.
using LoadBases = std::map<uint64_t, uint64_t>;                     // By id.

// The disassembly of one process's code objects. A function is disassembled and classified when a
// wave first reaches it. Look-ups may add instructions, which invalidates references to them.
class Code {
 public:
  static constexpr OpId unlinked = ~OpId{0};

  struct Op {
    OpTraits traits;
    OpId next = unlinked;
    OpId target = unlinked;
    OpId function = no_op;  // The first instruction of its function, if it is in one.
    uint32_t size = 0;
    CodeAddress place;
    std::string text;
  };

  Code(CodeObjectFiles files, LoadBases bases);

  // Call it before the first look-up; the instruction sets differ.
  void set_generation(int generation) { generation_ = generation; }

  const Op& operator[](OpId op) const { return ops_[op]; }
  size_t size() const { return ops_.size(); }
  bool has(OpKind kind) const { return has_kind_[size_t(kind)]; }

  // These three return no_op where there is no code.
  OpId at(CodeAddress place);
  OpId next(OpId op) { return ops_[op].next != unlinked ? ops_[op].next : link_next(op); }
  OpId target(OpId op) { return ops_[op].target != unlinked ? ops_[op].target : link_target(op); }

  // Turns an absolute address into one in a code object, if a load base covers it.
  CodeAddress locate(CodeAddress place);
  // Empty unless a function starts exactly there.
  std::string symbol_at(CodeAddress place);
  // Empty unless a function holds that place.
  std::string symbol_around(CodeAddress place);
  std::vector<model::SourceLine> source_of(OpId op);

  // Why look-ups failed since the last call. Each cause is given once.
  std::vector<std::string> take_problems() {
    reported_.clear();
    return std::exchange(problems_, {});
  }

 private:
  struct Module {
    std::optional<CodeObject> object;
    std::string problem;
  };

  Module& module(uint64_t id);
  const CodeObject::Function* function_before(CodeAddress place);
  OpId disassemble(CodeObject& object, CodeAddress place);
  void append(const CodeObject& object, uint64_t id, binary::AddressRange range, bool is_function);
  OpId link_next(OpId op);
  OpId link_target(OpId op);
  void report(uint64_t id, std::string problem);

  CodeObjectFiles files_;
  LoadBases bases_;
  int generation_ = 0;
  std::map<uint64_t, Module> modules_;
  std::vector<Op> ops_;
  std::array<bool, op_kind_count> has_kind_{};
  std::map<CodeAddress, OpId> index_;
  std::set<uint64_t> reported_;
  std::vector<std::string> problems_;
};

}  // namespace gputap::att
