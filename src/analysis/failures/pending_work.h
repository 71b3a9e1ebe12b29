#pragma once

#include "analysis/failures/blocked.h"
#include "model/collectives.h"
#include "model/playback.h"

namespace gputap::analysis {

Awaited awaited_collective(model::Playback& playback, const model::Collective& collective);

// The commands of one process that never finished, and what each waits for. The playback must
// follow the order. It looks ahead for device times, so work that finished costs nothing here.
class PendingWork {
 public:
  struct Launch {
    uint64_t number;
    const model::Kernel* kernel;
    model::Word site;
    model::Word call_site;  // Another, if it is in a graph.
    const model::OperatorLabel* op;
  };
  using Finished = bool (*)(const model::DeviceWork& work);

  explicit PendingWork(model::Playback& playback) : playback_(playback) {}

  static Launch launch_of(const model::DeviceWork& work);

  bool has_commands() const { return !commands_.empty(); }
  bool has_unset_event() const {
    return has_commands() && commands_.begin()->first.queue == model::CommandId::user_events;
  }
  void add_call(
      const model::Call& call,
      Finished has_finished = [](const model::DeviceWork& work) { return work.ended; });
  void finish(std::vector<model::Dependency> done);
  // The commands that were enqueued inside the call do the work of this collective.
  void attribute(const model::Call& call, const model::Collective& collective);

  // In order of their numbers.
  std::vector<Launch> launches() const;

  // Once all calls are in.
  void settle();
  std::vector<Awaited> chain(std::vector<model::Dependency> waits, int64_t until_ns);

 private:
  struct Command {
    uint64_t serial;  // All that it waits for have a lower one.
    std::vector<model::Dependency> after;
    const apigen::Function* function;
    model::Word site;
    model::Word number;  // By which the driver's answers find it.
    uint32_t thread;
    int64_t start;
    bool reports_unasked = false;
    bool only_orders = false;  // A marker or a wait, which is done once `after` is.
    model::Work work = model::Work::none;
    std::vector<Launch> launches{};
    model::Collective collective{};
  };
  using Commands = std::map<model::CommandId, Command>;
  using Range = std::ranges::subrange<Commands::iterator>;

  Range pending(const model::Dependency& dependency);
  bool any_pending(const std::vector<model::Dependency>& dependencies);
  Awaited describe(const Commands::value_type& entry);
  void judge_cause(const Command& command, int64_t until_ns, Awaited& link) const;

  model::Playback& playback_;
  Commands commands_;
  std::deque<model::CommandId> newest_;
  uint64_t serial_ = 0;
  int64_t last_end_ = 0;  // Of the work that finished.
};

}  // namespace gputap::analysis
