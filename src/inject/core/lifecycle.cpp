// Wrappers for the calls that start or end a process image.
#include <alloca.h>
#include <spawn.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "inject/core/binding.h"
#include "inject/core/containers.h"
#include "inject/core/environment.h"
#include "inject/core/process.h"

namespace gputap::inject {
namespace {

// Looked up ahead of time: dlsym is not safe after vfork or in a signal handler.
struct Libc {
  decltype(::execve)* execve;
  decltype(::execvpe)* execvpe;
  decltype(::fexecve)* fexecve;
  decltype(::execveat)* execveat;
  decltype(::posix_spawn)* posix_spawn;
  decltype(::posix_spawnp)* posix_spawnp;
  int (*system)(const char*);
  FILE* (*popen)(const char*, const char*);
  void (*exit)(int);
};

const Libc& libc() {
  static Libc functions;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    functions = {next_definition<decltype(execve)>("execve"),
                 next_definition<decltype(execvpe)>("execvpe"),
                 next_definition<decltype(fexecve)>("fexecve"),
                 next_definition<decltype(execveat)>("execveat"),
                 next_definition<decltype(posix_spawn)>("posix_spawn"),
                 next_definition<decltype(posix_spawnp)>("posix_spawnp"),
                 next_definition<int(const char*)>("system"),
                 next_definition<FILE*(const char*, const char*)>("popen"),
                 next_definition<void(int)>("_exit")};
  });
  return functions;
}

__attribute__((constructor)) void look_up_before_main() { libc(); }

// A process's status goes to its parent, which the recorder is not.
__attribute__((constructor)) void note_status_at_exit() {
  on_exit([](int status, void* /*unused*/) { mark_ending(wire::Ending::exit, status); }, nullptr);
}

template <typename Function, typename... Arguments>
int start_traced(Function* start, char* const* environment, Arguments... arguments) {
  void* memory = alloca(traced_environment_bytes(environment));
  return (*start)(arguments..., traced_environment(environment, memory));
}

template <typename Function, typename Program>
int replace_image(Function* exec, Program program, char* const* argv, char* const* environment) {
  mark_ending(wire::Ending::exec);
  const int result = start_traced(exec, environment, program, argv);
  mark_ending(wire::Ending::none);
  return result;
}

template <typename Function>
int replace_image_from_list(Function* exec, const char* program, const char* first, va_list rest,
                            bool environment_follows) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counting, char*)) ++count;
  va_end(counting);
  auto** argv = static_cast<char**>(alloca(count * sizeof(char*)));
  argv[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) argv[i] = va_arg(rest, char*);
  return replace_image(exec, program, argv, environment_follows ? va_arg(rest, char**) : environ);
}

// libc starts the shell where no wrapper sees it, so the shell is told to set what is missing.
template <typename Function, typename... Rest>
auto run_shell(Function* run, const char* command, Rest... rest) {
  LocalArray<char> script;
  const bool changed = command != nullptr && append_missing_exports(script) && script.size() != 0 &&
                       script.append(command, std::strlen(command) + 1);
  return run(changed ? script.begin() : command, rest...);
}

}  // namespace

GPUTAP_EXPORT int execve(const char* path, char* const* argv, char* const* envp) noexcept {
  return replace_image(libc().execve, path, argv, envp);
}

GPUTAP_EXPORT int execv(const char* path, char* const* argv) noexcept {
  return replace_image(libc().execve, path, argv, environ);
}

GPUTAP_EXPORT int execvpe(const char* file, char* const* argv, char* const* envp) noexcept {
  return replace_image(libc().execvpe, file, argv, envp);
}

GPUTAP_EXPORT int execvp(const char* file, char* const* argv) noexcept {
  return replace_image(libc().execvpe, file, argv, environ);
}

GPUTAP_EXPORT int fexecve(int fd, char* const* argv, char* const* envp) noexcept {
  return replace_image(libc().fexecve, fd, argv, envp);
}

GPUTAP_EXPORT int execveat(int fd, const char* path, char* const* argv, char* const* envp,
                           int flags) noexcept {
  const auto exec = [=](int directory, char* const* arguments, char* const* environment) {
    return libc().execveat(directory, path, arguments, environment, flags);
  };
  return replace_image(&exec, fd, argv, envp);
}

#define GPUTAP_EXEC_FROM_LIST(name, exec, environment_follows)                                     \
  GPUTAP_EXPORT int name(const char* path, const char* arg, ...) noexcept {                        \
    va_list rest;                                                                                  \
    va_start(rest, arg);                                                                           \
    const int result = replace_image_from_list(libc().exec, path, arg, rest, environment_follows); \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }
GPUTAP_EXEC_FROM_LIST(execl, execve, false)
GPUTAP_EXEC_FROM_LIST(execle, execve, true)
GPUTAP_EXEC_FROM_LIST(execlp, execvpe, false)

GPUTAP_EXPORT int posix_spawn(pid_t* pid, const char* path,
                              const posix_spawn_file_actions_t* actions,
                              const posix_spawnattr_t* attributes, char* const* argv,
                              char* const* envp) {
  return start_traced(libc().posix_spawn, envp, pid, path, actions, attributes, argv);
}

GPUTAP_EXPORT int posix_spawnp(pid_t* pid, const char* file,
                               const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes, char* const* argv,
                               char* const* envp) {
  return start_traced(libc().posix_spawnp, envp, pid, file, actions, attributes, argv);
}

GPUTAP_EXPORT int system(const char* command) { return run_shell(libc().system, command); }

GPUTAP_EXPORT FILE* popen(const char* command, const char* modes) {
  return run_shell(libc().popen, command, modes);
}

GPUTAP_EXPORT void _exit(int status) {  // NOLINT(bugprone-reserved-identifier)
  mark_ending(wire::Ending::exit, status);
  libc().exit(status);
  __builtin_unreachable();
}

GPUTAP_EXPORT void _Exit(int status) noexcept {  // NOLINT(bugprone-reserved-identifier)
  _exit(status);
}

}  // namespace gputap::inject
