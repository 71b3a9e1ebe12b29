#include "record/recorder/process_facts.h"

#include <sys/timex.h>

#include "record/launch/job.h"
#include "record/launch/secrets.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "trace/directory.h"
#include "wire/pool.h"

namespace gputap::record {
namespace {

std::optional<int64_t> last_number(std::string_view status, std::string_view field) {
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(field)) return parse_number<int64_t>(line.substr(line.rfind('\t') + 1));
  }
  return std::nullopt;
}

// The maximum clock error, as NTP has told the kernel.
std::optional<int64_t> clock_error_ns() {
  timex clock{};
  const int state = ntp_adjtime(&clock);
  if (state < 0 || state == TIME_ERROR) return std::nullopt;
  return clock.maxerror * 1000;
}

}  // namespace

std::optional<int64_t> pid_in_proc(const File& pidfd) {
  if (!pidfd) return std::nullopt;
  return last_number(read_file(fmt::format("/proc/self/fdinfo/{}", pidfd.descriptor())), "Pid:");
}

ProcessFacts describe_process(int64_t pid) {
  ProcessFacts facts{{trace::host_name(), pid}};
  trace::ProcessInfo& info = facts.info;
  info.monotonic_to_real_ns = wire::clock_ns(CLOCK_REALTIME) - wire::clock_ns();
  info.clock_error_ns = clock_error_ns();
  try {
    const File pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    const std::filesystem::path proc = fmt::format("/proc/{}", pid_in_proc(pidfd).value_or(pid));
    const std::string command = read_file(proc / "cmdline");
    const std::vector<std::string_view> words = split(command, '\0');
    info.command = without_secrets({words.begin(), words.end()}, own_environment());
    const std::string status = read_file(proc / "status");
    info.parent = last_number(status, "PPid:").value_or(0);
    info.main_thread = last_number(status, "NSpid:").value_or(pid);
    const std::string environment = read_file(proc / "environ");
    info.command = without_secrets(info.command, split(environment, '\0'));
    info.rank = rank_in(split(environment, '\0'));
    facts.job_size = ranks_to_expect(split(environment, '\0'));
    info.directory = std::filesystem::read_symlink(proc / "cwd");
  } catch (const std::exception&) {
    return facts;
  }
  return facts;
}

}  // namespace gputap::record
