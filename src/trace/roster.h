// Who took part in a trace. Empty files named "RUN.WHAT.claim" say so, apart from the files that
// they vouch for. RUN is the id of one `gputap run` or `gputap check`.
#pragma once

#include <set>

#include "trace/directory.h"

namespace gputap::trace {

class RosterWriter {
 public:
  RosterWriter(fs::path trace, std::string_view run) : trace_(std::move(trace)), run_(run) {}

  // A command whose wait status is to follow.
  void add_command() const;
  // Before the process has any file.
  void add_process(const ProcessFiles& files) const;
  // `job_size` is the number of ranks that should be added, or zero.
  void add_rank(int64_t rank, int64_t job_size) const;
  // The job's other ranks record into other traces.
  void mark_as_part() const;

 private:
  void add(std::string_view what) const;

  fs::path trace_;
  std::string run_;
};

class Roster {
 public:
  explicit Roster(const Directory& trace);

  bool is_of_another_run(const ProcessFiles& files) const;
  // A sentence for each kind of thing that took part, or should have, and is not in the trace.
  std::vector<std::string> absences() const;
  // Whether a command or a rank may still add to the trace.
  bool awaits_runs() const { return unfinished_commands() != 0 || !absent_ranks().empty(); }

 private:
  int64_t unfinished_commands() const;
  std::vector<int64_t> absent_ranks() const;  // The first few.

  const Directory& trace_;
  std::map<std::string, std::string> runs_;  // By the digest of a process's stem.
  std::set<std::string> stems_with_data_;
  std::set<int64_t> ranks_;
  int64_t job_size_ = 0;
  int64_t commands_ = 0;
  int64_t seats_ = 0;  // Claims of ranks, less those of commands under --exec.
  bool is_part_ = false;
};

}  // namespace gputap::trace
