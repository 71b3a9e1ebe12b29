#include "analysis/memory/growth.h"

#include <numeric>

namespace gputap::analysis {
namespace {

// Any other operator's result is only as large as its input, such as a batch, makes it.
bool may_append(const model::Operator* op) {
  if (op == nullptr) return true;
  for (; op != nullptr; op = op->parent) {
    const std::string& name = op->name();
    if (name == "aten::cat" || name == "aten::constant_pad_nd" ||
        (name == "aten::resize_" && op->depth == 0))
      return true;
  }
  return false;
}

}  // namespace

Growth::History& Growth::history_of(model::Word site) {
  const auto [entry, is_new] = indices_.try_emplace(site, histories_.size());
  if (is_new) histories_.push_back({{site}});
  return histories_[entry->second];
}

void Growth::add(const model::Allocation& allocation, const model::Operator* op) {
  is_freeing_ = false;
  History& history = history_of(allocation.site);
  ++history.count.now;
  history.bytes.now += allocation.bytes;
  history.last_allocation = clock_;
  if (history.bytes.now <= history.most.bytes) return;
  history.most = {allocation.site, history.count.now, history.bytes.now};
  history.may_build_up = history.may_build_up || may_append(op);
}

void Growth::remove(const model::Allocation& allocation) {
  // A run of frees counts once, so that freeing everything at the end takes no time.
  if (!std::exchange(is_freeing_, true)) add_work();
  History& history = history_of(allocation.site);
  history.count.lower(1);
  history.bytes.lower(allocation.bytes);
}

void Growth::add_work() {
  if (++clock_ < (periods_ + 1) * period_length_) return;
  for (History& history : histories_) {
    for (Level* level : {&history.count, &history.bytes})
      level->floors[periods_] = std::exchange(level->floor, level->now);
  }
  if (++periods_ < max_periods) return;
  periods_ /= 2;
  period_length_ *= 2;
  for (History& history : histories_) {
    for (Level* level : {&history.count, &history.bytes}) {
      auto& floors = level->floors;
      for (size_t i = 0; i < periods_; ++i) floors[i] = std::min(floors[2 * i], floors[2 * i + 1]);
    }
  }
}

bool Growth::grows(const History& history, const Level& level) const {
  constexpr size_t least_rises = 4;
  // The last period may hold the program's end, where it frees what it has leaked.
  const std::span floors(level.floors.data(), std::max<size_t>(periods_, 1) - 1);
  std::vector<uint64_t> lasting(floors.size());
  std::partial_sum(floors.rbegin(), floors.rend(), lasting.rbegin(), std::ranges::min);
  std::vector<size_t> rises;
  size_t longest_pause = 0;
  for (size_t i = 1; i < lasting.size(); ++i) {
    if (lasting[i] == lasting[i - 1]) continue;
    if (!rises.empty()) longest_pause = std::max(longest_pause, i - rises.back());
    rises.push_back(i);
  }
  if (rises.size() < least_rises || 3 * (rises.back() - rises.front()) < floors.size())
    return false;
  // A list that is emptied after each epoch has been as large before.
  const uint64_t earlier = std::ranges::max(floors.first(rises.front()));
  const bool was_emptied = earlier - lasting.front() > (lasting.back() - lasting.front()) / 2;
  // A cache that has filled up goes on allocating, and grows no more.
  const size_t last_active = std::min(history.last_allocation / period_length_, floors.size() - 1);
  return !was_emptied && last_active <= rises.back() + longest_pause + 1;
}

std::vector<Growth::Site> Growth::growing_sites() const {
  std::vector<Site> sites;
  for (const History& history : histories_) {
    if (!history.is_passed_over && grows(history, history.bytes) &&
        (history.may_build_up || grows(history, history.count)))
      sites.push_back(history.most);
  }
  return sites;
}

}  // namespace gputap::analysis
