#pragma once

#include "analysis/values/replay_result.h"
#include "analysis/values/textures.h"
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
  std::vector<std::string> types{};

  bool has_edit() const { return !source.empty() || grid || block; }
};

// Runs launches in this process, keeping devices and programs from one to the next.
class Replayer {
 public:
  explicit Replayer(Request request) : request_(std::move(request)) {}

  // It must see each call.
  void add(const model::Call& call) { textures_.add(call); }
  // The reader must stand at the launch. `before_run` is called once `result` says what the trace
  // lacks. Throws Error if it cannot be replayed.
  void replay(model::LaunchReader& reader, const model::Launch& launch,
              analysis::ReplayedLaunch& result, const std::function<void()>& before_run);

 private:
  analysis::TextureObjects textures_;
  Request request_;
  std::map<std::string, std::unique_ptr<Backend>> backends_;  // By API and recorded device.
};

// Of the median, with no assumption about the spread.
analysis::Interval median_interval(std::vector<double> samples);

}  // namespace gputap::replay
