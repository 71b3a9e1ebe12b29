#include "trace/read_ahead.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace gputap::trace {
namespace {

// With fewer, a thread costs more than it saves.
constexpr size_t least_runs = 32;

}  // namespace

class ReadAhead::Worker {
 public:
  Worker(const ProcessReader& reader, Key key)
      : reader_(reader), places_(reader.runs().size(), SIZE_MAX) {
    const auto key_of = [&](size_t run) { return reader.runs()[run].chunk.header.run.*key; };
    for (size_t run = 0; run < places_.size(); ++run) {
      if (key_of(run) != 0) order_.push_back(run);
    }
    std::ranges::stable_sort(order_, {}, key_of);
    for (size_t place = 0; place < order_.size(); ++place) places_[order_[place]] = place;
  }

  bool take(size_t run, std::vector<Word>& words) {
    const size_t place = places_[run];
    if (place == SIZE_MAX || place < wanted_) return false;
    start();
    Slot& slot = slots_[place % slots_.size()];
    std::unique_lock lock(mutex_);
    if (std::exchange(wanted_, place) != place) changed_.notify_all();
    changed_.wait(lock, [&] { return slot.place == place; });
    words.swap(slot.words);
    // Waking the worker for every run would cost a system call each time.
    if (++wanted_ % (slots_.size() / 2) == 0) changed_.notify_all();
    return slot.is_good;
  }

  Words peek(size_t run) {
    const size_t place = places_[run];
    if (place < wanted_ || place - wanted_ >= slots_.size()) return {};
    start();
    const Slot& slot = slots_[place % slots_.size()];
    std::unique_lock lock(mutex_);
    if (slot.place != place) changed_.notify_all();
    changed_.wait(lock, [&] { return slot.place == place; });
    return slot.is_good ? Words(slot.words) : Words();
  }

 private:
  struct Slot {
    size_t place = SIZE_MAX;
    bool is_good = false;
    std::vector<Word> words;
  };

  void start() {
    if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&Worker::work, this));
  }

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (size_t place = 0; (place = std::max(place, wanted_)) < order_.size(); ++place) {
      if (!changed_.wait(lock, stop, [&] { return place < wanted_ + slots_.size(); })) return;
      Slot& slot = slots_[place % slots_.size()];
      lock.unlock();
      const bool is_good = reader_.unpack_run(order_[place], slot.words);
      lock.lock();
      slot.place = place;
      slot.is_good = is_good;
      changed_.notify_all();
    }
  }

  const ProcessReader& reader_;
  std::vector<size_t> order_;
  std::vector<size_t> places_;  // In that order, by run.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  size_t wanted_ = 0;
  std::array<Slot, 6> slots_;
  std::jthread thread_;
};

ReadAhead::ReadAhead(ProcessReader& reader, Key key) : reader_(reader) {
  if (!reader.follows() && reader.runs().size() >= least_runs)
    worker_ = std::make_unique<Worker>(reader, key);
}

ReadAhead::~ReadAhead() = default;

Words ReadAhead::peek(size_t run) { return worker_ ? worker_->peek(run) : Words(); }

void ReadAhead::load(size_t run, std::vector<Word>& words) {
  if (!worker_ || !worker_->take(run, words)) reader_.load(run, words);
}

}  // namespace gputap::trace
