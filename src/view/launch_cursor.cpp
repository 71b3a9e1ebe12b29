#include "view/launch_cursor.h"

#include "export/listing.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::view {
namespace {

class Visitor final : public model::Observer {
 public:
  explicit Visitor(std::function<void(const model::Call&)> visit) : visit_(std::move(visit)) {}
  void on_call(const model::Call& call) override { visit_(call); }

 private:
  std::function<void(const model::Call&)> visit_;
};

}  // namespace

void LaunchCursor::restart(size_t process) {
  launch_.reset();
  reader_.emplace(open_->trace, open_->processes.at(process), types_);
  process_ = process;
  passed_time_ = INT64_MIN;
  passed_launch_ = 0;
  reader_->on_each_call = [this](const model::Call& call) {
    passed_time_ = std::max(passed_time_, call.start);
    for (const model::DeviceWork& work : call.work)
      passed_launch_ = std::max(passed_launch_, work.launch);
  };
}

const model::Launch& LaunchCursor::launch(size_t process, uint64_t number) {
  if (launch_ && process == process_ && launch_->number == number) return *launch_;
  if (!reader_ || process != process_ || number <= passed_launch_) restart(process);
  reader_->wants = [this, number](const model::Call& call, const model::DeviceWork& work) {
    if (work.launch != number) return false;
    json_.clear();
    model::LaunchDataReader data(open_->trace.types_with(types_));
    exporting::json_format(reader_->playback(), json_)->launch(call, work, data.read(call, work));
    return true;
  };
  launch_ = reader_->next();
  if (!launch_) throw Error("this process has no launch #{}", number);
  return *launch_;
}

const std::string& LaunchCursor::call_json(size_t process, uint32_t thread, int64_t start) {
  if (!reader_ || process != process_ || start <= passed_time_) restart(process);
  launch_.reset();
  json_.clear();
  model::Playback& playback = reader_->playback();
  Visitor visitor([&](const model::Call& call) {
    reader_->on_each_call(call);
    if (call.start != start || call.thread != thread || !json_.empty()) return;
    exporting::json_format(playback, json_)->call(call);
    playback.pause();
  });
  playback.play(visitor);
  if (json_.empty()) throw Error("thread {} made no call at {}", thread, duration_text(start));
  return json_;
}

}  // namespace gputap::view
