// Which calls of a `check` run can no longer bear on a finding.
#pragma once

#include <set>

#include "model/forgotten_launches.h"

namespace gputap::record {

// A launch that was found clean is spent at once. So is the setting of an argument once it is set
// again, a transfer once it is repeated, and all that was done to an object once it is released,
// unless a launch that stays has come in between.
class SpentCalls : public model::Observer {
 public:
  struct Call {
    uint32_t thread;
    uint64_t ticks;  // Of its entry.
    auto operator<=>(const Call&) const = default;
  };

  SpentCalls(model::Playback& playback, const trace::InspectionRequest& request)
      : playback_(playback), request_(request) {}

  void on_call(const model::Call& call) override;
  // After the playback. Fills in the members below, and adds to `launches`.
  void conclude(model::ForgottenLaunches& launches);

  // In order.
  std::vector<Call> calls;
  std::vector<model::Word> commands;

 private:
  struct Seen {
    Call call;
    model::Word command;
    size_t spent_at = SIZE_MAX;  // The call that made it so.
    model::ForgottenLaunches launches{};
  };
  // Indices into `seen_`.
  struct Object {
    size_t creation;
    std::vector<size_t> retains{};
    std::vector<size_t> releases{};
    std::map<model::Word, size_t> arguments{};
    std::vector<std::pair<std::array<model::Word, 3>, size_t>> writes{};
  };

  bool keeps_launch(const model::Call& call);
  bool keeps_for_object(const model::Call& call);
  bool keeps_write(const model::Call& call);
  void release(model::Word handle, Object& object);
  Object* object_at(model::Word handle_or_address);
  void spend(size_t index);
  void spend_object(model::Word handle);

  model::Playback& playback_;
  const trace::InspectionRequest& request_;
  std::vector<Seen> seen_;
  size_t needed_before_ = 0;  // The last launch that stays.
  std::unordered_map<model::Word, Object> objects_;
  std::set<const model::Kernel*> kernels_;
};

}  // namespace gputap::record
