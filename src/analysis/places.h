// Builds, failures and leaks are told apart by where they happened.
#pragma once

#include <map>

#include "analysis/time/causes.h"
#include "model/call.h"

namespace gputap::analysis {

struct Place {
  std::string function;
  std::string detail;  // The error, or the kind of object.
  std::string site;
  auto operator<=>(const Place&) const = default;
};

// The same within one process, before anything is named.
struct PlaceKey {
  const apigen::Function* function;
  model::Word detail;
  model::Word site;
  auto operator<=>(const PlaceKey&) const = default;
};

struct PlaceTotals {
  uint64_t count = 0;
  int64_t total_ns = 0;
  uint64_t bytes = 0;
  std::string first;  // The id of the first object.
  Moment worst{};     // The longest build, or the first failure.

  void merge(PlaceTotals from, size_t process) {
    from.worst.process = process;
    worst.keep_heavier(from.worst);
    if (count == 0) first = from.first;
    count += from.count;
    total_ns += from.total_ns;
    bytes += from.bytes;
  }
};

using Places = std::map<Place, PlaceTotals>;

}  // namespace gputap::analysis
