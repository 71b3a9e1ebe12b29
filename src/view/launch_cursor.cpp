#include "view/launch_cursor.h"

#include "present/listing.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::view {
namespace {

// The launches just before one are kept, so that stepping back need not start again each time.
constexpr uint64_t launches_kept = 64;

class Visitor final : public model::Observer {
 public:
  explicit Visitor(std::function<void(const model::Call&)> visit) : visit_(std::move(visit)) {}
  void on_call(const model::Call& call) override { visit_(call); }

 private:
  std::function<void(const model::Call&)> visit_;
};

}  // namespace

void LaunchCursor::restart(size_t process) {
  nearby_.clear();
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

const LaunchCursor::Found& LaunchCursor::launch(size_t process, uint64_t number) {
  const auto is_kept = [&] {
    return nearby_.contains(number) && nearby_[number].launch.kernel != nullptr;
  };
  if (process == process_ && is_kept()) return nearby_[number];
  if (!reader_ || process != process_ || number <= passed_launch_) restart(process);
  const auto is_near = [number](uint64_t other) { return number - other < launches_kept; };
  std::erase_if(nearby_, [&](const auto& entry) { return !is_near(entry.first); });
  reader_->wants = [this, is_near](const model::Call& /*call*/, const model::DeviceWork& work) {
    if (!is_near(work.launch)) return false;
    model::LaunchDataReader data(open_->trace.types_with(types_));
    std::string json;
    present::json_format(reader_->playback(), json)->launch(work, data.read(work));
    nearby_[work.launch].json = std::move(json);
    return true;
  };
  while (!is_kept()) {
    std::optional<model::Launch> next = reader_->next();
    if (!next) throw Error("this process has no launch #{}", number);
    const uint64_t its_number = next->number;
    nearby_[its_number].launch = std::move(*next);
  }
  return nearby_[number];
}

std::string LaunchCursor::call_json(size_t process, uint32_t thread, int64_t start) {
  if (!reader_ || process != process_ || start <= passed_time_) restart(process);
  std::string json;
  model::Playback& playback = reader_->playback();
  Visitor visitor([&](const model::Call& call) {
    reader_->on_each_call(call);
    if (call.start != start || call.thread != thread || !json.empty()) return;
    present::json_format(playback, json)->call(call);
    playback.pause();
  });
  playback.play(visitor);
  if (json.empty()) throw Error("thread {} made no call at {}", thread, duration_text(start));
  return json;
}

}  // namespace gputap::view
