#include "analysis/values/alignment.h"

namespace gputap::analysis {
namespace {

using model::Launch;
using Entry = LaunchQueue::Entry;

constexpr size_t window = 1024;
// One thread can get this far ahead of another while it has the processor.
constexpr size_t threaded_window = 16384;
constexpr int64_t max_candidates = 64;

// How many of their inputs are not the same.
size_t distance(const Launch& a, const Launch& b) {
  size_t count = 0;
  for (size_t i = 0; i < a.arguments.size(); ++i) {
    const std::optional<size_t> other = counterpart(a, i, b);
    if (!other || holds_memory(a, i)) continue;
    count += a.arguments[i].bytes != b.arguments[*other].bytes ? 1 : 0;
  }
  for (const model::Buffer& buffer : a.data.buffers) {
    const model::Buffer* other = counterpart(a, buffer, b);
    if (other == nullptr || (!buffer.was_set && !other->was_set)) continue;
    count += other->before.digest != buffer.before.digest ? 1 : 0;
  }
  return count;
}

}  // namespace

std::optional<size_t> counterpart(const Launch& a, size_t parameter, const Launch& b) {
  const model::Kernel::Parameters& ours = a.kernel->parameters();
  const model::Kernel::Parameters& theirs = b.kernel->parameters();
  if (parameter >= ours.size()) return std::nullopt;
  const std::string& name = ours[parameter].name;
  const auto named = std::ranges::find(theirs, name, &binary::Parameter::name);
  if (!name.empty() && named != theirs.end()) return named - theirs.begin();
  // A port may rename an argument, as long as it stays where it was.
  const bool is_free =
      ours.size() == theirs.size() &&
      (theirs[parameter].name.empty() ||
       std::ranges::count(ours, theirs[parameter].name, &binary::Parameter::name) == 0);
  return is_free ? std::optional(parameter) : std::nullopt;
}

const model::Buffer* counterpart(const Launch& a, const model::Buffer& buffer, const Launch& b) {
  if (!buffer.region.is_argument()) return nullptr;
  const std::optional<size_t> parameter = counterpart(a, buffer.region.parameter, b);
  const model::Buffer* in_same_place = nullptr;
  for (const model::Buffer& other : b.data.buffers) {
    if (!other.region.is_argument() || other.region.parameter != parameter) continue;
    if (other.pointer->name == buffer.pointer->name) return &other;
    if (other.region.position == buffer.region.position) in_same_place = &other;
  }
  return in_same_place;
}

Alignment::Alignment(model::Trace& first_trace, const InspectedProcess& first,
                     model::Trace& second_trace, const InspectedProcess& second,
                     const std::vector<std::string>& types)
    : sides_{{{first_trace, first, types}, {second_trace, second, types}}},
      is_threaded_(first.is_threaded && second.is_threaded) {}

std::optional<size_t> Alignment::find(size_t side, const std::string& name) {
  const size_t reach = sides_[side].remaining(name) <= 0 ? 0
                       : is_threaded_                    ? threaded_window
                                                         : window;
  for (size_t i = 0; i < reach && sides_[side].peek(i) != nullptr; ++i) {
    if (sides_[side].peek(i)->name == name) return i;
  }
  return std::nullopt;
}

std::optional<size_t> Alignment::find_same_inputs(size_t side) {
  const Entry& other = *sides_[1 - side].peek(0);
  for (size_t i = 1; i < threaded_window; ++i) {
    if (i == max_candidates + 1 &&
        !(is_threaded_ && sides_[side].may_hold(other.fingerprint, threaded_window))) {
      break;
    }
    const Entry* candidate = sides_[side].peek(i);
    if (candidate == nullptr) break;
    if (i > max_candidates && candidate->fingerprint != other.fingerprint) continue;
    if (candidate->name == other.name && distance(*other.launch, *candidate->launch) == 0) return i;
  }
  return std::nullopt;
}

int64_t Alignment::surplus(size_t side, const std::string& name) {
  return sides_[side].remaining(name) - sides_[1 - side].remaining(name);
}

// Looks only as far as this side has extra launches of the kernel, as after a warm-up.
bool Alignment::has_better_match_ahead(size_t side) {
  const Entry& other = *sides_[1 - side].peek(0);
  const size_t now = distance(*other.launch, front(side));
  int64_t spare = std::min(surplus(side, other.name), max_candidates);
  for (size_t i = 1; spare > 0 && i < window && sides_[side].peek(i) != nullptr; ++i) {
    const Entry& candidate = *sides_[side].peek(i);
    if (candidate.name != other.name) continue;
    if (distance(*other.launch, *candidate.launch) < now) return true;
    --spare;
  }
  return false;
}

// Threads launch one kernel on their own data in any order, so a later launch with the same inputs
// is moved to the front. It overtakes one of its own thread only if that has a match too: a launch
// with no match may be the one with a wrong input.
void Alignment::undo_swap() {
  if (distance(front(0), front(1)) == 0) return;
  const std::optional<size_t> match = find_same_inputs(1);
  if (match && (sides_[1].peek(*match)->launch->thread != front(1).thread || find_same_inputs(0)))
    sides_[1].bring_forward(*match);
}

std::optional<std::pair<Launch, Launch>> Alignment::next() {
  while (true) {
    const Entry* a = sides_[0].peek(0);
    const Entry* b = sides_[1].peek(0);
    if (a == nullptr && b == nullptr) return std::nullopt;
    if (a == nullptr || b == nullptr) {
      leave_out(a != nullptr ? 0 : 1);
      continue;
    }
    const std::array names{a->name, b->name};
    const std::array spare{surplus(0, names[0]) > 0, surplus(1, names[1]) > 0};
    if (names[0] == names[1]) {
      const size_t side = spare[0] ? 0 : 1;
      undo_swap();
      if (!spare[side] || !has_better_match_ahead(side))
        return std::pair{std::move(*sides_[0].take().launch), std::move(*sides_[1].take().launch)};
      leave_out(side);
    } else if (spare[0] && spare[1]) {
      leave_out(find(0, names[1]).value_or(SIZE_MAX) <= find(1, names[0]).value_or(SIZE_MAX) ? 0
                                                                                             : 1);
    } else if (spare[0] || spare[1]) {
      leave_out(spare[0] ? 0 : 1);
    } else if (const std::optional<size_t> later = find(1, names[0])) {
      // The same launches in another order, as from two threads.
      sides_[1].bring_forward(*later);
    } else {
      leave_out(0);
    }
  }
}

}  // namespace gputap::analysis
