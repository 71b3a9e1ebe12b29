#pragma once

#include "analysis/origins.h"
#include "model/launch_reader.h"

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
  Alignment(model::Trace& first_trace, const trace::ProcessFiles& first, model::Trace& second_trace,
            const trace::ProcessFiles& second, const std::vector<std::string>& types);

  std::optional<std::pair<model::Launch, model::Launch>> next();

  model::LaunchReader& reader(size_t side) { return sides_[side].reader; }
  // By kernel name, so far.
  const std::map<std::string, uint64_t>& unpaired(size_t side) const {
    return sides_[side].unpaired;
  }
  // Launches that were chosen but could not be looked at, so far.
  uint64_t skipped(size_t side) const { return sides_[side].skipped; }

 private:
  struct Side {
    Side(model::Trace& trace, const trace::ProcessFiles& files,
         const std::vector<std::string>& types);
    // Null past the end.
    const model::Launch* peek(size_t index);
    std::optional<size_t> find(const std::string& name);

    // A later launch that has just the inputs of `other`, which is the other side's.
    std::optional<size_t> find_twin(const model::Launch& other);
    void bring_forward(size_t index);

    model::LaunchReader reader;
    Origins origins{reader.playback()};
    uint64_t skipped = 0;
    std::deque<model::Launch> ahead;
    std::map<std::string, int64_t> remaining;
    std::map<std::string, uint64_t> unpaired;
  };

  int64_t surplus(size_t side, const std::string& name);
  void undo_swap();
  bool has_better_match_ahead(size_t side);
  model::Launch take(size_t side);
  void leave_out(size_t side);

  std::array<Side, 2> sides_;
};

// The launches of a process that have their data, by kernel name.
std::map<std::string, int64_t> count_inspected(model::Trace& trace,
                                               const trace::ProcessFiles& files);

}  // namespace gputap::analysis
