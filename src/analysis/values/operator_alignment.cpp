#include "analysis/values/operator_alignment.h"

#include "analysis/values/tensor_diff.h"

namespace gputap::analysis {

OperatorAlignment::Likeness OperatorAlignment::likeness(const Entry& a, const Entry& b) {
  const auto agree = [&](const auto& x, const auto& y) { return look_alike(x, y, tolerance_); };
  if (std::ranges::equal(a.op.results, b.op.results, agree)) return {.values = true};
  return {false, a.op.site->text == b.op.site->text, first_.key_after(a) == second_.key_after(b)};
}

bool OperatorAlignment::is_claimed(const Entry& a, const Entry& b, Likeness beyond) {
  for (const Entry* rival = &a; (rival = first_.next_of(a.key, rival->place)) != nullptr;) {
    if (likeness(*rival, b) > beyond) return true;
  }
  return false;
}

const OperatorQueue::Entry* OperatorAlignment::most_alike(const Entry& a, uint64_t place) {
  const Entry* best = nullptr;
  Likeness most;
  for (const Entry* b = nullptr; !most.values && (b = second_.next_of(a.key, place)) != nullptr;
       place = b->place) {
    const Likeness each = likeness(a, *b);
    if (best != nullptr && each <= most) continue;
    best = b;
    most = each;
  }
  return best;
}

// Threads take turns in any order. One with wrong values gets the first that no other claims.
const OperatorQueue::Entry* OperatorAlignment::partner_among_threads(const Entry& a) {
  const Entry* b = most_alike(a, 0);
  if (b == nullptr || likeness(a, *b).values) return b;
  constexpr Likeness all_but_values{.site = true, .sequel = true};
  b = second_.next_of(a.key, 0);
  while (b != nullptr && is_claimed(a, *b, all_but_values)) b = second_.next_of(a.key, b->place);
  return b;
}

const OperatorQueue::Entry* OperatorAlignment::partner_among_extras(const Entry& a) {
  // Those that were overtaken are most likely the extra ones.
  const Entry* b = most_alike(a, second_.last_taken());
  if (b != nullptr && likeness(a, *b).values) return b;
  if (const Entry* any = most_alike(a, 0); b == nullptr || likeness(a, *any) > likeness(a, *b))
    b = any;
  if (b == nullptr) return nullptr;
  const Likeness found = likeness(a, *b);
  if (found.values) return b;
  const bool is_plausible = a.is_copy ? found.site && found.sequel : found.site || found.sequel;
  return is_plausible && !is_claimed(a, *b, found) ? b : nullptr;
}

const OperatorQueue::Entry* OperatorAlignment::partner_of(const Entry& a) {
  const auto own = censuses_[0]->kinds.find(a.key);
  // A program that still runs has added it since the census.
  if (own == censuses_[0]->kinds.end()) return nullptr;
  const OperatorCensus::Kind &ours = own->second, &theirs = censuses_[1]->kinds.at(a.key);
  if (ours.count != theirs.count) return partner_among_extras(a);
  if (ours.is_threaded || theirs.is_threaded) return partner_among_threads(a);
  const Entry* b = second_.next_of(a.key, 0);
  // Each run may have copies of its own, and as many by chance.
  return b != nullptr && a.is_copy && likeness(a, *b) == Likeness{} ? partner_among_extras(a) : b;
}

std::optional<std::pair<OperatorQueue::Entry, OperatorQueue::Entry>> OperatorAlignment::next() {
  while (const Entry* a = first_.front()) {
    if (const Entry* b = partner_of(*a)) return {{first_.take(*a), second_.take(*b)}};
    first_.leave_out(*a);
  }
  while (const Entry* b = second_.front()) second_.leave_out(*b);
  return std::nullopt;
}

}  // namespace gputap::analysis
