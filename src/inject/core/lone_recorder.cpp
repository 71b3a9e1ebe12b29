// The recorder is started by a go-between: a child with no exit signal, which wait() ignores. The
// recorder cannot be such a child itself, because exec and reparenting both restore SIGCHLD.
#include "inject/core/lone_recorder.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <tuple>

#include "inject/core/binding.h"
#include "inject/core/environment.h"
#include "inject/core/own_work.h"
#include "wire/samples.h"
#include "wire/session.h"

namespace gputap::inject {
namespace {

struct GoBetween {
  int socket;
  decltype(posix_spawn)* spawn;
  bool stays;
};

int run_go_between(void* argument) {
  const auto& [socket, spawn, stays] = *static_cast<GoBetween*>(argument);
  resume_valgrind_reports();
  dup2(socket, STDIN_FILENO);
  fcntl(STDIN_FILENO, F_SETFD, 0);
  const char* program = launch_variable(wire::program_variable);
  const std::array<const char*, 3> arguments{program, wire::lone_recorder_verb, nullptr};
  const std::array<const char*, 4> environment{launch_entry(wire::session_variable),
                                               launch_entry(wire::trace_variable),
                                               launch_entry(wire::sample_variable), nullptr};
  pid_t recorder = 0;
  const int error =
      spawn(&recorder, program, nullptr, nullptr, const_cast<char**>(arguments.data()),
            const_cast<char**>(environment.data()));
  if (error != 0 || !stays) return error;
  setsid();
  prctl(PR_SET_NAME, "gputap-keeper");
  if (syscall(SYS_close_range, 0, ~0U, 0) != 0) {  // Linux before 5.9.
    for (int descriptor = getdtablesize(); descriptor-- > 0;) close(descriptor);
  }
  return static_cast<int>(syscall(SYS_wait4, recorder, nullptr, 0, nullptr));
}

// After unshare(CLONE_NEWPID), our child would take the place of the program's as process 1.
bool children_go_to_another_namespace() {
  std::array<char, 32> own{};
  std::array<char, 32> childrens{};
  std::ignore = readlink("/proc/self/ns/pid", own.data(), own.size());
  std::ignore = readlink("/proc/self/ns/pid_for_children", childrens.data(), childrens.size());
  return own != childrens;
}

}  // namespace

void start_lone_recorder(int socket) {
  if (children_go_to_another_namespace()) return;
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  // An orphan would become this process's own child, so the go-between then stays as its parent. It
  // must not share our memory, as the recorder waits for the pool's mapping to go.
  GoBetween task{socket, next_definition<decltype(posix_spawn)>("posix_spawn"),
                 is_subreaper != 0 || getpid() == 1};
  alignas(16) static std::array<char, 65536> stack;
  const pid_t child = clone(run_go_between, stack.data() + stack.size(),
                            task.stays ? CLONE_UNTRACED : CLONE_VM | CLONE_VFORK, &task);
  if (child > 0 && !task.stays) waitpid(child, nullptr, __WCLONE);
}

}  // namespace gputap::inject
