#include "record/recorder/daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "record/recorder/gate.h"
#include "support/error.h"
#include "support/text.h"
#include "wire/samples.h"
#include "wire/session.h"

namespace gputap::record {
namespace {

constexpr size_t tied_digits = 8;

void become_recorder(std::vector<int> keep) {
  drop_descriptors(std::move(keep));
  setsid();
  prctl(PR_SET_NAME, "gputap-recorder");
  // A scheduler signals every process of a job, and the program's last calls must still be kept.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  for (const int resource : {RLIMIT_NOFILE, RLIMIT_AS}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
}

void accept_waiting(const File& listener, Recorder& recorder) {
  while (File connection{accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    recorder.serve(std::move(connection));
  }
}

[[noreturn]] void exit_when_idle(Recorder& recorder, const File& listener) {
  while (!recorder.is_idle()) {
    pollfd waiting{listener.descriptor(), POLLIN, 0};
    if (poll(&waiting, 1, 20) > 0) accept_waiting(listener, recorder);
  }
  _exit(0);  // A process that connects from here on starts its own recorder.
}

[[noreturn]] void serve(const Session& session, const File& listener, const File& control) {
  become_recorder({listener.descriptor(), control.descriptor()});
  Recorder recorder(session);
  std::array<pollfd, 2> events{
      {{listener.descriptor(), POLLIN, 0}, {control.descriptor(), POLLIN, 0}}};
  while (events[1].revents == 0) {
    poll(events.data(), events.size(), -1);
    accept_waiting(listener, recorder);
  }
  const Outcome outcome = recorder.settle();
  send(control.descriptor(), &outcome, sizeof outcome, MSG_NOSIGNAL);
  exit_when_idle(recorder, listener);
}

}  // namespace

RecorderProcess::RecorderProcess(const Session& session) {
  const File listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const wire::SocketAddress address(session.key.c_str());
  std::array<int, 2> ends{};
  if (bind(listener.descriptor(), address.get(), wire::SocketAddress::size) != 0 ||
      listen(listener.descriptor(), SOMAXCONN) != 0 ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw SystemError("open", "the recorder's socket");
  }
  control_ = File(ends[0]);
  const File other_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw SystemError("start", "the recorder");
  if (pid_ != 0) return;
  try {
    serve(session, listener, other_end);
  } catch (const std::exception&) {
    _exit(1);
  }
}

std::optional<Outcome> RecorderProcess::finish() {
  shutdown(control_.descriptor(), SHUT_WR);
  Outcome outcome;
  const bool answered = TEMP_FAILURE_RETRY(recv(control_.descriptor(), &outcome, sizeof outcome,
                                                0)) == sizeof outcome;
  if (outcome.running == 0) waitpid(pid_, nullptr, 0);
  return answered ? std::optional(outcome) : std::nullopt;
}

void record_one() {
  const char* key = std::getenv(wire::session_variable);
  const char* path = std::getenv(wire::trace_variable);
  if (key == nullptr || path == nullptr)
    throw Error("traced programs start this; use 'gputap run'");
  // The trace may have been overwritten since, by a run that this process is no part of.
  const std::optional<trace::Manifest> manifest = trace::Directory(path).manifest();
  if (manifest && !std::string_view(key).starts_with(manifest->id.substr(0, tied_digits))) return;
  File connection(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  become_recorder({connection.descriptor()});
  const trace::Manifest settings = manifest.value_or(trace::Manifest());
  const char* rate = std::getenv(wire::sample_variable);
  Recorder recorder({key,
                     path,
                     false,
                     settings.inspection,
                     parse_number<int>(rate != nullptr ? rate : "").value_or(0),
                     settings.scope,
                     {},
                     make_gate(path, settings)});
  recorder.serve(std::move(connection));
  exit_when_idle(recorder, {});
}

std::string new_session_key() {
  std::array<uint64_t, 2> random{};
  if (getrandom(random.data(), sizeof random, 0) != sizeof random)
    throw SystemError("read", "random bytes");
  return fmt::format("{:016x}{:016x}", random[0], random[1]);
}

void tie_key_to_trace(std::string& key, const trace::Manifest& manifest) {
  manifest.id.copy(key.data(), tied_digits);
}

void drop_descriptors(std::vector<int> keep) {
  std::ranges::sort(keep);
  int next = 3;
  for (const int kept : keep) {
    for (; next < kept; ++next) close(next);
    next = kept + 1;
  }
  closefrom(next);
  const File null("/dev/null", O_RDWR);
  for (int standard = 0; standard < 3; ++standard) dup2(null.descriptor(), standard);
}

}  // namespace gputap::record
