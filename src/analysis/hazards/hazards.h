// Overruns, races and uses of uninitialized memory: all that `check --for` finds besides NaNs.
#pragma once

#include "analysis/values/first_nan.h"

namespace gputap::analysis {

// A launch, a transfer, or the host itself.
struct Party {
  uint64_t launch = 0;
  std::string name{};  // Of the kernel or the call.
  std::string site{};
  std::string op{};
  std::string module{};
  std::string argument{};
  std::string queue{};  // Empty for the host.
  bool writes = false;
};

// A buffer, a sub-buffer, an allocation or a tensor.
struct Owner {
  std::string name{};  // As in "buf#3". Empty for the host's own memory.
  std::string site{};
  uint64_t bytes = 0;
};

struct Hazard {
  enum class Kind { overrun, race, unset };
  Kind kind{};
  int64_t time = 0;
  Party by{};
  Owner memory{};                  // For `unset`, that which nothing wrote.
  std::optional<int64_t> index{};  // Of the first element concerned, in `by.argument`.
  uint64_t bytes = 0;

  // An overrun's farthest byte lies this far outside; it is negative below the start.
  int64_t distance = 0;
  std::optional<Owner> hit{};  // Nothing for a guard zone or unused memory.

  std::optional<Party> earlier{};  // In a race; or the launch whose output the host read.
  std::optional<Owner> freed{};    // The tensor that `earlier` had, whose memory has been reused.

  std::string source{};  // The argument with the uninitialized memory.
  uint64_t values = 0;   // That came from it.
  bool is_certain = true;

  trace::ProcessInfo process{};
  uint64_t count = 1;  // Of the times that the same lines did the same.
};

struct HazardSearch {
  uint32_t checks = 0;             // wire::Checks.
  std::vector<Hazard> findings{};  // In order of time.
  uint64_t launches = 0;           // Those that were watched.
  uint64_t operators = 0;
  size_t process_count = 0;
  Coverage coverage{};
  std::vector<std::string> idle_filters{};
  std::string launch_checker{};  // A command that sees more of a single launch.
};

// "nan,bounds" or "all", as wire::Checks. Throws Error.
uint32_t parse_checks(std::string_view list);

// Throws Error unless the trace was recorded for them.
void require_checks(const model::Trace& trace, uint32_t checks);

// `nans` is what the search for NaNs found, if there was one. Its coverage moves into the result,
// and it loses a finding that a hazard explains or, without `keeps_going`, precedes.
HazardSearch find_hazards(model::Trace& trace, const std::vector<std::string>& types,
                          uint32_t checks, bool keeps_going, NanSearch& nans);

}  // namespace gputap::analysis
