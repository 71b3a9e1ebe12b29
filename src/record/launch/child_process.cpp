#include "record/launch/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstring>

#include "record/recorder/daemon.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::record {
namespace {

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

sigset_t all_signals() {
  sigset_t set;
  sigfillset(&set);
  return set;
}

void take_default_action(int signal) {
  const sigset_t set = only(signal);
  std::signal(signal, SIG_DFL);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

// Otherwise `pkill -f gputap` would signal the witness too, which would look like a group signal.
void rename_process(const char* name) {
  const File command_line(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
  const std::string words = command_line ? command_line.read_to_end() : "";
  // Where ld.so was run as the program, its words come before ours.
  const size_t start = words.find(program_invocation_name + std::string(1, '\0'));
  if (start != std::string::npos)
    std::strncpy(program_invocation_name - start, name, words.size() - 1);  // It pads with zeros.
  prctl(PR_SET_NAME, name);  // Last, so that whoever sees it finds both changed.
}

bool is_job_stop(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

}  // namespace

ChildProcess::ChildProcess() {
  const sigset_t all = all_signals();
  sigprocmask(SIG_SETMASK, &all, &inherited_mask_);
  const struct sigaction reported{};  // An ignored SIGCHLD would throw the status away.
  sigaction(SIGCHLD, &reported, &inherited_child_action_);
  // Our own files must not land on a standard stream that was left closed.
  int descriptor = 0;
  while ((descriptor = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && descriptor <= STDERR_FILENO) {
  }
  close(descriptor);
}

// A signal sent to the whole process group has reached the command already, and one sent to us
// alone has not. Nothing in a signal says which it is, so an idle member of the group is asked.
void ChildProcess::start_witness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_ = File(ends[0]);
  const File other_end(ends[1]);
  witness_pid_ = fork();
  if (witness_pid_ != 0) return;
  rename_process("signal-witness");
  drop_descriptors({ends[1]});
  for (int signal = 0; recv(ends[1], &signal, sizeof signal, 0) == sizeof signal;) {
    const sigset_t set = only(signal);
    const timespec no_wait{};
    const bool saw = sigtimedwait(&set, nullptr, &no_wait) == signal;
    send(ends[1], &saw, sizeof saw, MSG_NOSIGNAL);
  }
  _exit(0);
}

bool ChildProcess::witness_saw(int signal) {
  // If the group was stopped and only we were continued, the witness would never answer.
  siginfo_t stop{};
  waitid(P_PID, witness_pid_, &stop, WSTOPPED | WNOHANG);
  const bool was_stopped = stop.si_pid != 0 && kill(witness_pid_, SIGCONT) == 0;
  bool saw = false;
  if (send(witness_.descriptor(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal) {
    TEMP_FAILURE_RETRY(recv(witness_.descriptor(), &saw, sizeof saw, 0));
  }
  return saw && !was_stopped && getpgid(pid_) == getpgrp();
}

int ChildProcess::exec(const std::filesystem::path& executable,
                       const std::vector<std::string>& arguments, const Variables& changes) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  for (const auto& [name, value] : changes) setenv(name.c_str(), value.c_str(), 1);
  sigaction(SIGCHLD, &inherited_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
  execvp(executable.c_str(), argv.data());  // Unlike execv, it runs a script that has no #! line.
  return errno;
}

void ChildProcess::start(const std::filesystem::path& executable,
                         const std::vector<std::string>& arguments, const Variables& changes) {
  std::array<int, 2> failure{};
  if (pipe2(failure.data(), O_CLOEXEC) != 0) throw SystemError("run", executable);
  const File reader(failure[0]);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) {
    // SIGKILL cannot be forwarded, so the kernel is asked to kill the command when we die.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    const int cause = exec(executable, arguments, changes);
    std::ignore = write(failure[1], &cause, sizeof cause);
    _exit(127);
  }
  int cause = errno;
  close(failure[1]);
  // After the command, so that any signal that the witness sees has reached the command too.
  if (pid_ > 0) start_witness();
  if (pid_ < 0 || TEMP_FAILURE_RETRY(read(reader.descriptor(), &cause, sizeof cause)) > 0) {
    throw SystemError("run", executable, cause);
  }
  release_descriptors();
}

// The other end of a pipe must see it close when the command closes it.
void ChildProcess::release_descriptors() {
  std::vector<int> inherited;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = parse_number<int>(entry.path().filename().native()).value_or(-1);
    if (descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
      inherited.push_back(descriptor);
  }
  for (const int descriptor : inherited) close(descriptor);
  const File null("/dev/null", O_RDWR);
  dup2(null.descriptor(), STDIN_FILENO);
  dup2(null.descriptor(), STDOUT_FILENO);
}

int ChildProcess::wait() {
  const sigset_t all = all_signals();
  int stop_request = 0;
  bool stopped = false;
  while (true) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&all, &info);
    if (signal == SIGCHLD) {
      for (int status = 0; waitpid(pid_, &status, WNOHANG | WUNTRACED | WCONTINUED) == pid_;) {
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
          if (witness_pid_ > 0 && kill(witness_pid_, SIGKILL) == 0)
            waitpid(witness_pid_, nullptr, 0);
          return status;
        }
        stopped = WIFSTOPPED(status);
      }
    } else if (signal > 0 && info.si_pid != getpid()) {
      if (!witness_saw(signal)) kill(pid_, signal);
      if (is_job_stop(signal)) stop_request = signal;
      if (signal == SIGCONT) stopped = false;
    }
    // The shell takes the job as stopped when we stop, so we follow the command.
    if (stopped && stop_request != 0) take_default_action(std::exchange(stop_request, 0));
  }
}

void ChildProcess::end_like(int status) {
  std::fflush(nullptr);
  if (WIFSIGNALED(status)) {
    prctl(PR_SET_DUMPABLE, 0);  // Our core would overwrite the command's.
    take_default_action(WTERMSIG(status));
    _exit(128 + WTERMSIG(status));  // Process 1 of a container does not die of its own signals.
  }
  _exit(WEXITSTATUS(status));
}

}  // namespace gputap::record
