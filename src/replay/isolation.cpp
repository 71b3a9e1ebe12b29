#include "replay/isolation.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "support/error.h"

namespace gputap::replay {

int run_isolated(const std::function<void(const Send&)>& work,
                 const std::function<void(std::string_view)>& receive) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw SystemError("start", "a process for the replay");
  close(ends[child == 0 ? 0 : 1]);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Each launch takes about the memory that the last gave back, and fresh pages cost more than
    // filling them does.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    try {
      work([&](const std::string& line) { dprintf(ends[1], "%s\n", line.c_str()); });
    } catch (const std::exception& error) {
      notify(error.what());
      _exit(2);
    }
    std::fflush(nullptr);
    _exit(0);
  }
  std::FILE* lines = fdopen(ends[0], "r");
  char* line = nullptr;
  size_t capacity = 0;
  for (ssize_t size = 0; (size = getline(&line, &capacity, lines)) > 0 && line[size - 1] == '\n';) {
    receive({line, static_cast<size_t>(size - 1)});
  }
  std::free(line);
  std::fclose(lines);
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace gputap::replay
