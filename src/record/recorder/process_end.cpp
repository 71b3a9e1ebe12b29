#include "record/recorder/process_end.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "record/recorder/process_facts.h"
#include "support/error.h"
#include "support/text.h"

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

}  // namespace

ProcessEnd::ProcessEnd(int64_t pid) : process_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {}

int ProcessEnd::signal() const {
  // A process lets go of its pool a moment before it has a status.
  constexpr int patience_ms = 1000;
  pollfd ended{process_.descriptor(), POLLIN, 0};
  if (!process_ || poll(&ended, 1, patience_ms) != 1) return 0;
  // In this order, since its parent may reap it in between.
  const int as_zombie = status_of_zombie(process_).value_or(0);
  const int status = status_once_reaped(process_).value_or(as_zombie);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace gputap::record
