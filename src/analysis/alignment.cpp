#include "analysis/alignment.h"

namespace gputap::analysis {
namespace {

using model::Launch;

constexpr size_t window = 1024;
constexpr int64_t most_candidates = 64;

std::string name_of(const Launch& launch) { return model::short_name(launch.kernel->name()); }

bool has_fact(wire::Fact fact, const model::Call& call, const model::DeviceWork& work) {
  bool found = false;
  trace::for_each_record(call.late, [&](const model::Record& record) {
    found = found || (record.type == fact && record.word(1) == work.launch);
  });
  return found;
}

// How many of their inputs are not the same.
size_t distance(const Launch& a, const Launch& b) {
  size_t count = 0;
  for (size_t i = 0; i < a.arguments.size(); ++i) {
    const std::optional<size_t> other = counterpart(a, i, b);
    const auto holds_memory = [i](const model::Buffer& each) { return each.view.parameter == i; };
    if (!other || std::ranges::any_of(a.data.buffers, holds_memory)) continue;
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
  if (!buffer.view.is_argument()) return nullptr;
  const std::optional<size_t> parameter = counterpart(a, buffer.view.parameter, b);
  const model::Buffer* in_same_place = nullptr;
  for (const model::Buffer& other : b.data.buffers) {
    if (!other.view.is_argument() || other.view.parameter != parameter) continue;
    if (other.pointer->name == buffer.pointer->name) return &other;
    if (other.view.position == buffer.view.position) in_same_place = &other;
  }
  return in_same_place;
}

std::map<std::string, int64_t> count_inspected(model::Trace& trace,
                                               const trace::ProcessFiles& files) {
  struct Counter : model::Observer {
    void on_call(const model::Call& call) override {
      for (const model::DeviceWork& work : call.work) {
        if (work.kind == model::Work::kernel && has_fact(wire::inspected, call, work))
          ++counts[model::short_name(work.kernel->name())];
      }
    }
    std::map<std::string, int64_t> counts;
  } counter;
  model::Playback(trace, files, {}).play(counter);
  return std::move(counter.counts);
}

Alignment::Side::Side(model::Trace& trace, const trace::ProcessFiles& files,
                      const std::vector<std::string>& types)
    : reader(trace, files, types), remaining(count_inspected(trace, files)) {
  reader.on_each_call = [this](const model::Call& call) { origins.add(call); };
  reader.wants = [this](const model::Call& call, const model::DeviceWork& work) {
    if (has_fact(wire::inspected, call, work)) return true;
    if (call.failed) return false;
    skipped += has_fact(wire::skipped, call, work) ? 1 : 0;
    origins.add_unseen(work);
    return false;
  };
}

const Launch* Alignment::Side::peek(size_t index) {
  while (ahead.size() <= index) {
    std::optional<Launch> launch = reader.next();
    if (!launch) return nullptr;
    origins.add_seen(launch->data);
    ahead.push_back(std::move(*launch));
  }
  return &ahead[index];
}

std::optional<size_t> Alignment::Side::find(const std::string& name) {
  for (size_t i = 0; remaining[name] > 0 && i < window && peek(i) != nullptr; ++i) {
    if (name_of(ahead[i]) == name) return i;
  }
  return std::nullopt;
}

std::optional<size_t> Alignment::Side::find_twin(const Launch& other) {
  for (size_t i = 1; i <= most_candidates && peek(i) != nullptr; ++i) {
    if (distance(other, ahead[i]) == 0 && name_of(ahead[i]) == name_of(other)) return i;
  }
  return std::nullopt;
}

void Alignment::Side::bring_forward(size_t index) {
  std::rotate(ahead.begin(), ahead.begin() + index, ahead.begin() + index + 1);
}

Alignment::Alignment(model::Trace& first_trace, const trace::ProcessFiles& first,
                     model::Trace& second_trace, const trace::ProcessFiles& second,
                     const std::vector<std::string>& types)
    : sides_{{{first_trace, first, types}, {second_trace, second, types}}} {}

int64_t Alignment::surplus(size_t side, const std::string& name) {
  return sides_[side].remaining[name] - sides_[1 - side].remaining[name];
}

Launch Alignment::take(size_t side) {
  Launch launch = std::move(sides_[side].ahead.front());
  sides_[side].ahead.pop_front();
  --sides_[side].remaining[name_of(launch)];
  return launch;
}

void Alignment::leave_out(size_t side) { ++sides_[side].unpaired[name_of(take(side))]; }

// Of the launches that this side has to spare, as after a warm-up.
bool Alignment::has_better_match_ahead(size_t side) {
  const Launch& other = sides_[1 - side].ahead.front();
  const std::string name = name_of(other);
  const size_t now = distance(other, sides_[side].ahead.front());
  int64_t spare = std::min(surplus(side, name), most_candidates);
  for (size_t i = 1; spare > 0 && i < window && sides_[side].peek(i) != nullptr; ++i) {
    const Launch& candidate = sides_[side].ahead[i];
    if (name_of(candidate) != name) continue;
    if (distance(other, candidate) < now) return true;
    --spare;
  }
  return false;
}

// Threads launch one kernel on their own data in any order. Both launches must have a twin, as one
// with a wrong input has none.
void Alignment::undo_swap() {
  const Launch& a = sides_[0].ahead.front();
  const Launch& b = sides_[1].ahead.front();
  if (distance(a, b) == 0) return;
  const std::optional<size_t> twin = sides_[1].find_twin(a);
  if (twin && sides_[0].find_twin(b)) sides_[1].bring_forward(*twin);
}

std::optional<std::pair<Launch, Launch>> Alignment::next() {
  while (true) {
    const Launch* a = sides_[0].peek(0);
    const Launch* b = sides_[1].peek(0);
    if (a == nullptr && b == nullptr) return std::nullopt;
    if (a == nullptr || b == nullptr) {
      leave_out(a != nullptr ? 0 : 1);
      continue;
    }
    const std::array names{name_of(*a), name_of(*b)};
    const std::array spare{surplus(0, names[0]) > 0, surplus(1, names[1]) > 0};
    if (names[0] == names[1]) {
      const size_t side = spare[0] ? 0 : 1;
      undo_swap();
      if (!spare[side] || !has_better_match_ahead(side)) return std::pair{take(0), take(1)};
      leave_out(side);
    } else if (spare[0] && spare[1]) {
      leave_out(sides_[0].find(names[1]).value_or(window) <=
                        sides_[1].find(names[0]).value_or(window)
                    ? 0
                    : 1);
    } else if (spare[0] || spare[1]) {
      leave_out(spare[0] ? 0 : 1);
    } else if (const std::optional<size_t> later = sides_[1].find(names[0])) {
      // The same launches in another order, as from two threads.
      sides_[1].bring_forward(*later);
    } else {
      leave_out(0);
    }
  }
}

}  // namespace gputap::analysis
