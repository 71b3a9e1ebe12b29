#pragma once

#include <csignal>

#include "record/launch/environment.h"

namespace gputap::record {

// The traced command, as a child that behaves as if it had been started in our place.
class ChildProcess {
 public:
  // Call it first, while this process has one thread: it notes the signal state and descriptors
  // that the command is to inherit, and holds signals back until `wait`.
  ChildProcess();

  // Throws SystemError if the program cannot be executed.
  void start(const std::filesystem::path& executable, const std::vector<std::string>& arguments,
             const Variables& changes);
  // Becomes the command, with the same pid. Returns an errno if it cannot.
  int exec(const std::filesystem::path& executable, const std::vector<std::string>& arguments,
           const Variables& changes);
  pid_t pid() const { return pid_; }

  // Passes signals on until the command ends, and returns its wait status.
  int wait();
  // Ends this process with that status, by the same signal if there was one.
  [[noreturn]] static void end_like(int status);

 private:
  void start_witness();
  bool witness_saw(int signal);
  void release_descriptors();

  sigset_t inherited_mask_{};
  struct sigaction inherited_child_action_{};
  File witness_;
  pid_t witness_pid_ = -1;
  pid_t pid_ = -1;
};

}  // namespace gputap::record
