#pragma once

#include <cstddef>
#include <functional>

namespace gputap {

// Runs `job(index, wait_for_turn)` for each index below `count`, on several threads. What a job
// does after `wait_for_turn()` happens alone and in order of index. The first exception is
// rethrown.
using ParallelJob = std::function<void(size_t, const std::function<void()>&)>;
void for_each_in_parallel(size_t count, const ParallelJob& job);

}  // namespace gputap
