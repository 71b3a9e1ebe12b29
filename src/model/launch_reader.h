#pragma once

#include <deque>

#include "model/launch_data.h"
#include "model/playback.h"
#include "trace/contents.h"

namespace gputap::model {

// A launch that outlasts its call. It holds for as long as its reader does.
struct Launch {
  uint64_t number = 0;
  const Kernel* kernel = nullptr;
  const apigen::Description* api = nullptr;
  const apigen::Function* function = nullptr;
  Shape shape;
  std::vector<HeldArgument> arguments;
  LaunchData data;
  std::string site;
  bool failed = false;
  const Device* device = nullptr;
  uint32_t thread = 0;
  int64_t time = 0;          // Of its call.
  uint64_t in_operator = 0;  // The number of the innermost, if any.
};

// Gives one process's launches one at a time, with their data.
class LaunchReader : private Observer {
 public:
  // `types` come on top of those that the trace was recorded with.
  LaunchReader(Trace& trace, const trace::ProcessFiles& files,
               const std::vector<std::string>& types);

  // Sees every call, before `next` gives its launches.
  std::function<void(const Call&)> on_each_call;
  // The launches for which this is false are passed over, at little cost.
  std::function<bool(const Call&, const DeviceWork&)> wants;

  // The playback then stands just after the launch's call.
  std::optional<Launch> next();
  std::optional<Launch> find(uint64_t number);
  Playback& playback() { return playback_; }
  // Throws Error if they were not captured.
  trace::Contents contents(const BufferState& state);

 private:
  void on_call(const Call& call) override;

  trace::ProcessFiles files_;
  Playback playback_;
  LaunchDataReader data_;
  std::optional<trace::ContentStore> store_;
  std::deque<Launch> ready_;
  bool ended_ = false;
};

// Throws Error, with the reason, unless the launch was captured.
void require_data(const Launch& launch);

// Whether the call has anything but device times to go with it.
bool has_data(const Call& call);

}  // namespace gputap::model
