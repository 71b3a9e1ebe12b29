// Where a process stood when it died, or stands now.
#pragma once

#include <map>

#include "model/call.h"

namespace gputap::analysis {

// One collective of one group, under the same key and number in each of its members.
struct CollectivePlace {
  std::string group_key;  // Empty if its members cannot be told.
  std::string group;
  uint64_t number = 0;  // Zero if the group's collectives cannot be counted.
};

// A link in the chain from a blocked thread to the cause.
struct Awaited {
  enum class Kind { launch, transfer, event, collective };
  enum class State {
    unknown,     // The process ended before anything looked; it may have finished.
    queued,      // Behind the next link.
    unfinished,  // Nothing that the trace shows holds it up, and the driver does not say it runs.
    running,
    unset,  // A user event.
  };

  Kind kind{};
  State state = State::unknown;
  std::string name{};
  std::string site{};
  std::string queue{};
  model::Work work = model::Work::none;
  uint64_t launch = 0;
  uint64_t launches = 0;     // More than one in a graph, whose first this is.
  uint64_t passed_over = 0;  // Unfinished commands between the link before and this one.
  int64_t running_ns = 0;    // At least.
  CollectivePlace collective{};
};

struct Blocked {
  std::string call;
  std::string site;
  uint32_t thread = 0;
  int64_t ns = 0;
  std::vector<Awaited> waits_for{};  // The cause comes last.
  std::string op{};                  // The operator that made the call, if any.
  bool has_failed = false;           // What it waited for ended with an error, after `ns`.
};

struct NamedCall {
  std::string name{};
  std::string site{};
};

// How far a process has come in a group.
struct GroupProgress {
  bool is_world = false;
  uint64_t size = 0;
  uint64_t count = 0;
  std::vector<NamedCall> latest{};
};

struct Whereabouts {
  std::vector<Blocked> blocked{};  // The longest first.
  NamedCall last_call{};
  int64_t last_call_ns = 0;  // When that ended.
  int64_t until_ns = 0;      // Now, or when the process ended or its trace breaks off.
  std::map<std::string, GroupProgress> groups{};  // By key.
};

}  // namespace gputap::analysis
