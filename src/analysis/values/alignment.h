#pragma once

#include "analysis/values/launch_queue.h"

namespace gputap::analysis {

// For each argument of `a`, the index of its counterpart in `b`: by name, or by place without
// names.
std::optional<size_t> counterpart(const model::Launch& a, size_t parameter, const model::Launch& b);
const model::Buffer* counterpart(const model::Launch& a, const model::Buffer& buffer,
                                 const model::Launch& b);

// Pairs up the inspected launches of two processes by kernel name.
//
// A launch is left out only if its side has more of that kernel than the other, so a difference is
// never explained away as an extra launch.
class Alignment {
 public:
  Alignment(model::Trace& first_trace, const InspectedProcess& first, model::Trace& second_trace,
            const InspectedProcess& second, const std::vector<std::string>& types);

  std::optional<std::pair<model::Launch, model::Launch>> next();

  LaunchQueue& side(size_t index) { return sides_[index]; }
  // By kernel name, so far.
  const std::map<std::string, uint64_t>& unpaired(size_t side) const { return unpaired_[side]; }

 private:
  std::optional<size_t> find(size_t side, const std::string& name);
  // A later launch with exactly the inputs of the other side's next launch.
  std::optional<size_t> find_same_inputs(size_t side);
  const model::Launch& front(size_t side) { return *sides_[side].peek(0)->launch; }

  int64_t surplus(size_t side, const std::string& name);
  void undo_swap();
  bool has_better_match_ahead(size_t side);
  void leave_out(size_t side) { ++unpaired_[side][sides_[side].take().name]; }

  std::array<LaunchQueue, 2> sides_;
  std::array<std::map<std::string, uint64_t>, 2> unpaired_;
  bool is_threaded_;
};

}  // namespace gputap::analysis
