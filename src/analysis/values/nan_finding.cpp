#include "analysis/values/nan_finding.h"

namespace gputap::analysis {
namespace {

// Two hosts' clocks may differ by more than a NaN takes to travel.
std::pair<bool, int64_t> order_of(const NanFinding& finding) {
  const auto is_received = [](const NonFiniteValue& input) {
    return input.element && input.element->source.kind == TensorSource::Kind::received;
  };
  return {!finding.is_origin && std::ranges::any_of(finding.inputs, is_received), finding.time};
}

// As opposed to what an earlier finding may explain.
bool is_new_trouble(const NanFinding& finding) {
  return finding.is_origin || std::ranges::any_of(finding.inputs, [](const NonFiniteValue& input) {
           using enum TensorSource::Kind;
           return input.is_nan && input.element && input.element->source.kind != received &&
                  input.element->source.kind != compiled;
         });
}

}  // namespace

NonFiniteValue describe_non_finite(std::string name, const model::Element& element,
                                   const wire::NonFinite& found, uint64_t position) {
  return {std::move(name),
          position / element.size(),
          element.path_to(position % element.size()),
          position == found.first_nan,
          found.nans,
          found.infinities};
}

void NanPlaces::add(NanFinding finding) {
  const bool is_backward = finding.op && finding.op->is_backward;
  const auto [place, is_new] = places_.try_emplace({finding.op ? finding.op->name : finding.kernel,
                                                    finding.site, is_backward, finding.is_origin},
                                                   finding);
  if (is_new) return;
  NanFinding& known = place->second;
  if (order_of(finding) < order_of(known)) std::swap(known, finding);
  known.count += finding.count;
}

void NanPlaces::merge(NanPlaces&& other) {
  for (auto& [key, finding] : std::exchange(other.places_, {})) add(std::move(finding));
}

std::vector<NanFinding> NanPlaces::list() const {
  std::vector<NanFinding> all;
  all.reserve(places_.size());
  for (const auto& [key, finding] : places_) all.push_back(finding);
  std::ranges::stable_sort(all, {}, order_of);
  if (!all.empty())
    all.erase(std::remove_if(all.begin() + 1, all.end(), std::not_fn(is_new_trouble)), all.end());
  return all;
}

}  // namespace gputap::analysis
