// The recorder as a process. It has a session of its own and none of the command's descriptors, so
// it takes no signals meant for the job and keeps no pipe open.
#pragma once

#include "record/recorder/recorder.h"

namespace gputap::record {

class RecorderProcess {
 public:
  // Call it while this process has one thread.
  explicit RecorderProcess(const Session& session);

  // Waits for the traces of the processes that have ended. The recorder stays for the others, if
  // any. Nothing if the recorder has died.
  std::optional<Outcome> finish();

 private:
  File control_;
  pid_t pid_;
};

// Records the process at the other end of standard input, which found no recorder running.
void record_one();

std::string new_session_key();
// Makes the key start with the trace's id, so that a late process can tell if the trace was
// replaced.
void tie_key_to_trace(std::string& key, const trace::Manifest& manifest);

// Leaves `keep` as the only descriptors above the standard three, and points those at /dev/null.
void drop_descriptors(std::vector<int> keep);

}  // namespace gputap::record
