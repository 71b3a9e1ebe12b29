#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace gputap {

void for_each_in_parallel(size_t count, const ParallelJob& job) {
  // More would multiply memory on a large node for little gain.
  constexpr size_t max_threads = 16;
  std::atomic<size_t> next{0};
  std::atomic<size_t> turn{0};
  std::exception_ptr failure;
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < count;) {
      const auto wait_for_turn = [&] {
        for (size_t current = 0; (current = turn.load()) != index;) turn.wait(current);
      };
      try {
        job(index, wait_for_turn);
        wait_for_turn();
      } catch (...) {
        wait_for_turn();
        if (!failure) failure = std::current_exception();
        next = count;
      }
      ++turn;
      turn.notify_all();
    }
  };
  {
    std::vector<std::jthread> threads;
    const size_t wanted =
        std::min({count, max_threads, size_t{std::thread::hardware_concurrency()}});
    while (threads.size() + 1 < wanted) threads.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gputap
