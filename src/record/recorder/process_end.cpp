#include "record/recorder/process_end.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <map>
#include <mutex>
#include <thread>

#include "record/recorder/process_facts.h"
#include "support/error.h"
#include "support/text.h"
#include "wire/pool.h"

namespace gputap::record {
namespace {

// The first version of `struct pidfd_info`, which older headers lack.
struct PidfdInfo {
  uint64_t mask = 0;
  uint64_t cgroup = 0;
  std::array<uint32_t, 11> ids{};
  int32_t exit_code = 0;
};
static_assert(sizeof(PidfdInfo) == 64);

std::optional<int> status_once_reaped(const File& process) {
  constexpr uint64_t wants_exit = 1 << 3;  // PIDFD_INFO_EXIT
  PidfdInfo info{wants_exit};
  if (ioctl(process.descriptor(), _IOWR(0xFF, 11, PidfdInfo), &info) != 0) return std::nullopt;
  return (info.mask & wants_exit) != 0 ? std::optional(info.exit_code) : std::nullopt;
}

std::optional<int> status_of_zombie(const File& process) try {
  const std::string text =
      read_file(fmt::format("/proc/{}/stat", pid_in_proc(process).value_or(-1)));
  const auto fields = split(std::string_view(text).substr(text.rfind(')') + 2), ' ');
  constexpr size_t exit_code = 49;
  if (fields.size() <= exit_code) return std::nullopt;
  const std::string_view code = fields[exit_code];
  return parse_number<int>(code.substr(0, code.find('\n')));
} catch (const SystemError&) {
  return std::nullopt;
}

// A recording notices its process's end up to half a second late, which is too coarse to tell which
// rank died first. So one thread waits for all ends, and does nothing but note their times.
class EndClock {
 public:
  EndClock() {
    std::thread([this] { run(); }).detach();
  }

  // Not valid if the process cannot be waited for.
  std::shared_future<uint64_t> watch(const File& process) {
    const std::scoped_lock lock(mutex_);
    epoll_event event{EPOLLIN | EPOLLONESHOT, {.fd = process.descriptor()}};
    if (epoll_ctl(ends_.descriptor(), EPOLL_CTL_ADD, process.descriptor(), &event) != 0) return {};
    return (times_[process.descriptor()] = {}).get_future();
  }

 private:
  void run() {
    epoll_event event{};
    while (TEMP_FAILURE_RETRY(epoll_wait(ends_.descriptor(), &event, 1, -1)) == 1) {
      const uint64_t now = wire::clock_ns();
      const std::scoped_lock lock(mutex_);
      if (auto time = times_.extract(int{event.data.fd})) time.mapped().set_value(now);
    }
  }

  File ends_{epoll_create1(EPOLL_CLOEXEC)};
  std::mutex mutex_;
  std::map<int, std::promise<uint64_t>> times_;  // By descriptor.
};

// A process lets go of its pool a moment before it has ended.
constexpr int end_patience_ms = 1000;

}  // namespace

ProcessEnd::ProcessEnd(int64_t pid) : process_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {
  static auto& clock = *new EndClock;  // Its thread never ends.
  if (process_) time_ = clock.watch(process_);
}

std::optional<uint64_t> ProcessEnd::time() const {
  const std::chrono::milliseconds patience(end_patience_ms);
  if (!time_.valid() || time_.wait_for(patience) != std::future_status::ready) return std::nullopt;
  return time_.get();
}

int ProcessEnd::signal() const {
  pollfd ended{process_.descriptor(), POLLIN, 0};
  if (!process_ || poll(&ended, 1, end_patience_ms) != 1) return 0;
  // In this order, since its parent may reap it in between.
  const int as_zombie = status_of_zombie(process_).value_or(0);
  const int status = status_once_reaped(process_).value_or(as_zombie);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace gputap::record
