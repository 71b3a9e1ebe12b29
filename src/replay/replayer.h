#pragma once

#include "analysis/values/buffer_diff.h"
#include "replay/backend.h"

namespace gputap::replay {

struct Request {
  std::string device;
  std::filesystem::path source;  // An edited kernel, or empty.
  analysis::Tolerance tolerance;
  bool times = true;
  // Sizes in place of the recorded ones. An empty block leaves the choice to an OpenCL driver.
  std::optional<std::vector<uint64_t>> grid{};
  std::optional<std::vector<uint64_t>> block{};

  bool has_edit() const { return !source.empty() || grid || block; }
};

// An estimate with its 95% confidence interval.
struct Interval {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct Verdict {
  std::vector<std::pair<std::string, analysis::Differences>> differences;  // By argument.
  bool is_identical = true;
  bool varies = false;  // Looked for only where there are differences.
  std::optional<Interval> ns;
};

struct Result {
  std::string device;
  bool has_expected = false;  // False if the launch never ended when it was recorded.
  bool changed_nothing = false;
  Verdict original;
  std::optional<Verdict> edited;
  std::optional<Interval> speedup;  // Of the edited kernel.
  size_t runs = 0;
};

// Runs launches in this process, keeping devices and programs from one to the next.
class Replayer {
 public:
  explicit Replayer(Request request) : request_(std::move(request)) {}

  // The reader must stand at the launch. Throws Error if it cannot be replayed.
  Result replay(model::LaunchReader& reader, const model::Launch& launch);

 private:
  Request request_;
  std::map<std::string, std::unique_ptr<Backend>> backends_;  // By API and recorded device.
};

// Of the median, with no assumption about the spread.
Interval median_interval(std::vector<double> samples);

}  // namespace gputap::replay
