#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace gputap {

// The use of one of a few shared objects, such as large buffers. The recorder has threads for each
// process, so one object a thread would be thousands.
template <typename Value>
class Borrowed {
 public:
  // Waits while all are lent.
  Borrowed() {
    std::unique_lock lock(shelf_.mutex);
    shelf_.returned.wait(lock, [this] { return !shelf_.spare.empty() || shelf_.unmade > 0; });
    if (shelf_.spare.empty()) {
      value_ = std::make_unique<Value>();
      --shelf_.unmade;
    } else {
      value_ = std::move(shelf_.spare.back());
      shelf_.spare.pop_back();
    }
  }
  Borrowed(const Borrowed&) = delete;
  ~Borrowed() {
    const std::scoped_lock lock(shelf_.mutex);
    shelf_.spare.push_back(std::move(value_));
    shelf_.returned.notify_one();
  }

  Value& operator*() const { return *value_; }
  Value* operator->() const { return value_.get(); }

 private:
  struct Shelf {
    std::mutex mutex;
    std::condition_variable returned;
    std::vector<std::unique_ptr<Value>> spare;
    unsigned unmade = 2 * std::max(std::thread::hardware_concurrency(), 2U);
  };
  static Shelf& shelf() {
    static Shelf one;
    return one;
  }

  Shelf& shelf_ = shelf();
  std::unique_ptr<Value> value_;
};

}  // namespace gputap
