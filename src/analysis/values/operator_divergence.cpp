#include "analysis/values/operator_divergence.h"

#include <fmt/format.h>

#include "analysis/values/divergence.h"
#include "analysis/values/operator_alignment.h"
#include "analysis/values/tensor_diff.h"

namespace gputap::analysis {
namespace {

using model::EndedOperator;

OperatorPlace place_of_operator(const EndedOperator& op) {
  OperatorPlace place{op.number, *op.site, op.last_launch};
  if (op.last_kernel != nullptr) place.kernel = op.last_kernel->identity();
  return place;
}

OperatorQueue::OnUnpaired unpaired_into(DivergenceSearch& search, size_t side) {
  return [&search, side](const OperatorQueue::Entry& entry) {
    if (entry.is_copy) return;
    const EndedOperator& op = entry.op;
    search.coverage.add(
        fmt::format("{} {} in {} with no partner in {}", operator_text(op.label->name, *op.site),
                    op.results.empty() ? "ran" : "gave " + op.results[0].tensor->text(),
                    search.traces[side], search.traces[1 - side]));
  };
}

class OperatorComparer {
 public:
  OperatorComparer(model::OperatorReader& first, model::OperatorReader& second,
                   DivergenceSearch& search)
      : first_(first), second_(second), search_(search) {}

  // A pair without differences is added to the history.
  std::vector<ArgumentDifference> differences(const EndedOperator& a, const EndedOperator& b) {
    std::vector<ArgumentDifference> found;
    bool is_settled = true;
    for (size_t i = 0; i < std::min(a.results.size(), b.results.size()); ++i) {
      auto [difference, doubt] =
          compare_tensors({first_, a.results[i]}, {second_, b.results[i]}, search_.tolerance);
      if (difference) found.push_back(std::move(*difference));
      if (doubt.empty()) continue;
      is_settled = false;
      search_.coverage.add(fmt::format("{} of {} {}", a.results[i].tensor->name,
                                       operator_text(a.label->name, *a.site), doubt));
    }
    if (!found.empty()) return found;
    ++history_.pairs;
    if (!is_settled) {
      ++history_.unsettled;
    } else if (!history_.first_inexact && !search_.tolerance.is_exact() && !are_equal(a, b)) {
      history_.first_inexact = {a.label->name, place_of_operator(a)};
    }
    return found;
  }

  const OperatorHistory& history() const { return history_; }

 private:
  bool are_equal(const EndedOperator& a, const EndedOperator& b) {
    return std::ranges::equal(a.results, b.results, [&](const auto& x, const auto& y) {
      const auto [difference, doubt] = compare_tensors({first_, x}, {second_, y}, {});
      return !difference && doubt.empty();
    });
  }

  model::OperatorReader& first_;
  model::OperatorReader& second_;
  DivergenceSearch& search_;
  OperatorHistory history_;
};

}  // namespace

void compare_operators(model::Trace& first_trace, const InspectedProcess& first,
                       model::Trace& second_trace, const InspectedProcess& second,
                       DivergenceSearch& search) {
  OperatorQueue ours(first_trace, first.files, first.operators, second.operators,
                     unpaired_into(search, 0));
  OperatorQueue theirs(second_trace, second.files, second.operators, first.operators,
                       unpaired_into(search, 1));
  OperatorAlignment alignment({&ours, &theirs}, {&first.operators, &second.operators},
                              search.tolerance);
  OperatorComparer comparer(ours.reader(), theirs.reader(), search);
  // Time tells which process a difference began in, and which only received it.
  const int64_t deadline =
      std::min(search.first ? search.first->time : INT64_MAX,
               search.first_operator ? search.first_operator->time : INT64_MAX);
  while (const auto pair = alignment.next()) {
    const EndedOperator &a = pair->first.op, &b = pair->second.op;
    if (a.end > deadline) break;
    if (a.results.empty()) continue;
    ++search.operator_pairs;
    std::vector<ArgumentDifference> outputs = comparer.differences(a, b);
    if (outputs.empty()) continue;
    search.first_operator = {{first.info, second.info},
                             a.label->name,
                             a.is_backward,
                             {place_of_operator(a), place_of_operator(b)},
                             std::move(outputs),
                             comparer.history(),
                             a.end};
    break;
  }
  theirs.leave_out_overtaken();
}

}  // namespace gputap::analysis
