#include "att/code.h"

#include "support/error.h"

namespace gputap::att {
namespace {

// How far ahead code outside every function is disassembled at once.
constexpr uint64_t loose_code_bytes = 32 << 10;

}  // namespace

Code::Code(CodeObjectFiles files, LoadBases bases)
    : files_(std::move(files)), bases_(std::move(bases)), ops_{{.next = no_op, .target = no_op}} {}

Code::Module& Code::module(uint64_t id) {
  const auto [entry, is_new] = modules_.try_emplace(id);
  Module& module = entry->second;
  if (!is_new) return module;
  const auto file = files_.find(id);
  if (file == files_.end()) {
    module.problem = fmt::format(
        "code object {0} is missing; put the run's *_code_object_id_{0}.out beside the streams",
        id);
    return module;
  }
  try {
    module.object.emplace(file->second);
  } catch (const Error& error) {
    module.problem =
        fmt::format("cannot read code object {}: {}", file->second.string(), error.what());
  }
  return module;
}

CodeAddress Code::locate(CodeAddress place) {
  if (place.module != 0) return place;
  for (const auto& [id, base] : bases_) {
    if (place.address < base) continue;
    const std::optional<CodeObject>& object = module(id).object;
    if (object && object->has_code_at(place.address - base)) return {id, place.address - base};
  }
  return place;
}

OpId Code::at(CodeAddress place) {
  if (place == CodeAddress{}) return no_op;
  place = locate(place);
  if (const auto found = index_.find(place); found != index_.end()) return found->second;
  if (place.module == 0) {
    bool is_explained = false;
    for (const auto& [id, base] : bases_) {
      if (place.address < base || module(id).object) continue;
      report(id, module(id).problem);
      is_explained = true;
    }
    if (!is_explained) {
      report(0, fmt::format("no code object is known to be loaded at {:#x}; give each one's load "
                            "address with --load-base ID=ADDRESS",
                            place.address));
    }
    return no_op;
  }
  Module& owner = module(place.module);
  if (owner.problem.empty()) {
    try {
      return owner.object->has_code_at(place.address) ? disassemble(*owner.object, place) : no_op;
    } catch (const Error& error) {
      owner.problem =
          fmt::format("cannot disassemble {}: {}", owner.object->path().string(), error.what());
    }
  }
  report(place.module, owner.problem);
  return no_op;
}

OpId Code::disassemble(CodeObject& object, CodeAddress place) {
  const CodeObject::Function* function = object.function_before(place.address);
  if (function != nullptr && place.address < function->range.end &&
      !index_.contains({place.module, function->range.start})) {
    append(object, place.module, function->range, true);
  }
  if (!index_.contains(place)) {
    uint64_t end = place.address + loose_code_bytes;
    while ((function = object.function_before(end - 1)) && function->range.start > place.address) {
      end = function->range.start;
    }
    append(object, place.module, {place.address, end}, false);
  }
  return index_[place];
}

void Code::append(const CodeObject& object, uint64_t id, binary::AddressRange range,
                  bool is_function) {
  const OpId first = ops_.size();
  for (binary::DisassembledInstruction& line : binary::disassemble(object.path(), {&range, 1})) {
    if (!index_.try_emplace({id, line.address}, ops_.size()).second) break;
    if (ops_.size() > first) ops_.back().next = ops_.size();
    ops_.push_back({.traits = classify(line.text, generation_),
                    .function = is_function ? first : no_op,
                    .size = line.size,
                    .place = {id, line.address},
                    .text = std::move(line.text)});
    has_kind_[size_t(ops_.back().traits.kind)] = true;
  }
}

OpId Code::link_next(OpId op) {
  const CodeAddress place = ops_[op].place;
  const OpId next = at({place.module, place.address + ops_[op].size});
  return ops_[op].next = next;
}

OpId Code::link_target(OpId op) {
  const CodeAddress place = ops_[op].place;
  const OpId target = at({place.module, place.address + 4 + 4 * ops_[op].traits.branch_words});
  return ops_[op].target = target;
}

const CodeObject::Function* Code::function_before(CodeAddress place) {
  if (place.module == 0) return nullptr;
  const std::optional<CodeObject>& object = module(place.module).object;
  return object ? object->function_before(place.address) : nullptr;
}

std::string Code::symbol_at(CodeAddress place) {
  const CodeObject::Function* function = function_before(place);
  return function != nullptr && function->range.start == place.address ? function->symbol : "";
}

std::string Code::symbol_around(CodeAddress place) {
  const CodeObject::Function* function = function_before(place);
  return function != nullptr && place.address < function->range.end ? function->symbol : "";
}

std::vector<model::SourceLine> Code::source_of(OpId op) {
  return module(ops_[op].place.module).object->source_at(ops_[op].place.address);
}

void Code::report(uint64_t id, std::string problem) {
  if (reported_.insert(id).second) problems_.push_back(std::move(problem));
}

}  // namespace gputap::att
