#include "replay/isolation.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>

#include "support/error.h"

namespace gputap::replay {
namespace {

// Carries results between two processes of this program. Each type has one function for both
// directions, and its structured binding stops compiling when the type gains a member.
struct ResultPipe {
  std::FILE* file;
  bool writes;

  template <typename... Values>
  bool all(Values&... values) {
    return (one(values) && ...);
  }

  template <typename Value>
    requires std::is_trivially_copyable_v<Value>
  bool one(Value& value) {
    return (writes ? std::fwrite(&value, sizeof value, 1, file)
                   : std::fread(&value, sizeof value, 1, file)) == 1;
  }
  template <std::ranges::range Items>
  bool one(Items& items) {
    size_t size = items.size();
    if (!one(size)) return false;
    items.resize(size);
    return std::ranges::all_of(items, [this](auto& item) { return this->one(item); });
  }
  template <typename Value>
  bool one(std::optional<Value>& value) {
    bool is_there = value.has_value();
    return one(is_there) && (!is_there || one(value ? *value : value.emplace()));
  }
  bool one(analysis::Mismatch& value) {
    auto& [a, b, c, d, e, f, g, h] = value;
    return all(a, b, c, d, e, f, g, h);
  }
  bool one(analysis::Differences& value) {
    auto& [a, b, c, d] = value;
    return all(a, b, c, d);
  }
  bool one(analysis::ArgumentDifference& value) {
    auto& [a, b, c, d, only_of_operators] = value;
    return all(a, b, c, d);
  }
  bool one(analysis::ReplayedKernel& value) {
    auto& [a, b, c, d] = value;
    return all(a, b, c, d);
  }
  bool one(analysis::ReplayedLaunch& value) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = value;
    return all(a, b, c, d, e, f, g, h, i, j, k, l, m);
  }
};

}  // namespace

int run_isolated(const std::function<void(const OnLaunch& send)>& work, const OnLaunch& receive) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw SystemError("start", "a process for the replay");
  close(ends[child == 0 ? 0 : 1]);
  ResultPipe pipe{child == 0 ? fdopen(ends[1], "w") : fdopen(ends[0], "r"), child == 0};
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Keep freed memory: the next launch needs about as much, and page faults cost more than the
    // copying does.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    try {
      work([&](analysis::ReplayedLaunch launch) {
        pipe.one(launch);
        std::fflush(pipe.file);
      });
    } catch (const std::exception& error) {
      notify(error.what());
      _exit(2);
    }
    std::fflush(nullptr);
    _exit(0);
  }
  for (analysis::ReplayedLaunch launch; pipe.one(launch);) receive(std::exchange(launch, {}));
  std::fclose(pipe.file);
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace gputap::replay
