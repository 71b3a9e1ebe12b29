#include "att/profiler.h"

#include <algorithm>

namespace gputap::att {

void Profiler::add(const Wave& wave, const Waits& waits) {
  entries_.resize(code_.size());
  int64_t busy_until = wave.begin;
  for (const Step& step : wave.steps) {
    if (step.op == no_op) {
      unmatched_steps_ += step.category != Category::context_switch ? 1 : 0;
      continue;
    }
    if (entries_[step.op].row == 0) list(step.op);
    model::InstructionCost& cost = entries_[step.op].cost;
    ++matched_steps_;
    ++cost.hits;
    cost.latency += step.duration;
    cost.stall += step.stall;
    cost.idle += std::max<int64_t>(step.time - busy_until, 0);
    busy_until = std::max(busy_until, step.end());
  }
  for (const Waits::Retirement& retirement : waits.retirements()) {
    std::vector<OpId>& known = entries_[retirement.wait].waits_on;
    for (const OpId op : waits.retired_by(retirement)) {
      const auto place = std::ranges::lower_bound(known, op);
      if (place == known.end() || *place != op) known.insert(place, op);
    }
  }
}

// It numbers the rows as write_code_json does: row 0 is the first label, or unused.
void Profiler::list(OpId op) {
  const OpId function = code_[op].function;
  if (function != no_op && !listed_.empty()) ++last_row_;
  const OpId first = function != no_op ? function : op;
  OpId end = op + 1;
  while (function != no_op && end < code_.size() && code_[end].function == function) ++end;
  for (OpId member = first; member < end; ++member) {
    entries_[member].row = ++last_row_;
    listed_.push_back(member);
  }
}

model::InstructionProfile Profiler::profile() const {
  model::InstructionProfile profile;
  std::vector<model::ProfiledFunction>& functions = profile.functions;
  for (const OpId id : listed_) {
    const Code::Op& op = code_[id];
    if (op.function == id) {
      functions.push_back({op.place, code_.symbol_at(op.place)});
    } else if (op.function == no_op && (functions.empty() || !functions.back().symbol.empty() ||
                                        functions.back().place.module != op.place.module)) {
      functions.push_back({op.place});
    }
    model::ProfiledInstruction instruction{op.place, op.text, code_.source_of(id),
                                           entries_[id].cost};
    for (const OpId waited : entries_[id].waits_on) {
      instruction.waits_on.push_back(code_[waited].place);
    }
    std::ranges::sort(instruction.waits_on);
    functions.back().instructions.push_back(std::move(instruction));
  }
  return profile;
}

}  // namespace gputap::att
