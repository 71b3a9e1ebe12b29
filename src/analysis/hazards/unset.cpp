#include "analysis/hazards/unset.h"

#include <fmt/core.h>

#include "analysis/values/initialized.h"

namespace gputap::analysis {
namespace {

using model::Initialized;
using Sign = wire::Taint::Sign;

// Shorter ones are the padding within elements.
std::vector<Bytes> unset_parts(const model::InitializedRanges& ranges, const Bytes& bytes,
                               uint64_t element_size) {
  std::vector<Bytes> parts;
  const model::InitializedRanges part = slice(ranges, bytes.start, bytes.size());
  for (auto entry = part.begin(); entry != part.end(); ++entry) {
    const auto next = std::next(entry);
    const Bytes run{bytes.start + entry->first,
                    next != part.end() ? bytes.start + next->first : bytes.end};
    if (entry->second == Initialized::no && run.size() >= element_size) parts.push_back(run);
  }
  return parts;
}

}  // namespace

UnsetMemory::State& UnsetMemory::state_of(const Location& place) {
  const Holding holding = context_.holding_at(place);
  State& state = states_[holding.key];
  if (state.id != holding.id) state = {holding.id};
  return state;
}

model::InitializedRanges UnsetMemory::ranges_of(const Array& array) {
  return slice(state_of(array.place).ranges, array.region.offset, array.region.size);
}

bool UnsetMemory::may_be_unset(const Array& array) {
  return !is_all(ranges_of(array), Initialized::yes);
}

// A new output is unset too, so it is the last choice.
const Array* UnsetMemory::source_of(const Array& output, std::span<const Array> arrays) {
  const wire::Taint& taint = output.taint;
  const auto rank = [&](const Array& array) {
    const bool is_unset = may_be_unset(array);
    // A sum of integers does not show whether it began in the output or in an input.
    if (taint.sign == Sign::lookalike && array.has(Array::is_const) &&
        is_all(ranges_of(array), Initialized::no))
      return 5;
    if (taint.tag != 0 && taint.tag == array.tag && (is_unset || taint.sign == Sign::payload))
      return 4;
    if (is_unset && state_of(array.place).copied_from) return 3;
    if (!is_unset || array.tag == 0 || taint.tag != 0) return 0;
    return array.changes.empty() ? 2 : has_found_ ? 0 : 1;
  };
  const auto best = std::ranges::max_element(arrays, {}, rank);
  return rank(*best) != 0 ? &*best : nullptr;
}

void UnsetMemory::judge(const Actor& launch, const Array& output, std::span<const Array> arrays) {
  const wire::Taint& taint = output.taint;
  if (taint.sign == Sign::padding) {
    return context_.coverage.add_launches(
        HazardContext::name_of(launch, output) +
        " got uninitialized values in a part of its elements, which may be padding");
  }
  const Array* source = source_of(output, arrays);
  // Without one, it only passes on what an earlier launch made.
  if (source == nullptr && (taint.sign != Sign::payload || has_found_)) return;
  const model::Element& element = output.declared->element;
  // Compilers of other languages use these bits for their own constant NaN.
  if (taint.sign == Sign::bare_nan &&
      (element.floats() == 0 || !launch.kernel->is_machine_code())) {
    return context_.coverage.add_launches(
        HazardContext::name_of(launch, output) +
        " got what may be a NaN with no payload, while an argument was uninitialized");
  }
  Hazard hazard{.kind = Hazard::Kind::unset,
                .by = context_.describe(launch, output.declared->name, true),
                .index = index_at(taint.first, output.pointer, element.size()),
                .values = taint.count,
                .is_certain = taint.sign != Sign::bare_nan};
  if (source != nullptr) {
    const std::optional<Holding>& origin = state_of(source->place).copied_from;
    const bool is_own = !origin || (taint.tag != 0 && taint.tag == source->tag);
    hazard.memory = context_.describe(is_own ? source->holding : *origin);
    hazard.source = source->declared->name;
  }
  has_found_ = true;
  context_.report(std::move(hazard));
}

void UnsetMemory::add_launch(const Actor& launch, std::span<const Array> arrays) {
  for (const Array& array : arrays) {
    if (array.taint.sign != Sign::none) judge(launch, array, arrays);
    if (array.tag == 0 && may_be_unset(array)) {
      context_.coverage.add_launches(
          HazardContext::name_of(launch, array) +
          (array.is_image() ? " is an image, in which uninitialized pixels cannot be told"
                            : " may be uninitialized, and lies in memory that was not poisoned"));
    }
  }
  for (const Array& array : arrays) {
    if (array.has(Array::is_const)) continue;
    if (array.tag == 0 || !array.has(Array::is_compared)) {
      if (may_be_unset(array)) add_unseen(array.place);
      continue;
    }
    State& state = state_of(array.place);
    // A value may have some of the poison's bytes.
    const uint64_t unit = std::min<uint64_t>(std::bit_floor(array.declared->element.size()), 4);
    for (const wire::ByteRun& run : array.changes) {
      const uint64_t start = run.start / unit * unit;
      assign(state.ranges, start, (run.end + unit - 1) / unit * unit - start,
             {{0, Initialized::yes}});
    }
    state.user = launch;
    state.argument = array.declared;
    state.pointer = array.pointer;
  }
}

void UnsetMemory::add_unseen(const Location& place) {
  State& state = state_of(place);
  state.ranges = slice(state.ranges, 0, UINT64_MAX, Initialized::maybe);
}

void UnsetMemory::judge_download(const Actor& actor, const Location& place, uint64_t size) {
  const State& state = state_of(place);
  if (state.argument == nullptr) return;
  const uint64_t element_size = state.argument->element.size();
  // In a word of bytes, the last may have been set to what it held.
  const std::vector<Bytes> parts = unset_parts(state.ranges, context_.bytes_of(place, size),
                                               std::max<uint64_t>(element_size, 4));
  if (parts.empty()) return;
  constexpr size_t both_ends = 2;
  const bool may_be_padding = !place.offset || size == 0 || parts.size() > both_ends;
  if (may_be_padding && has_found_) return;
  if (may_be_padding || has_unplaced_writes_ || context_.origins.is_shared_with_host(place)) {
    return context_.coverage.add(fmt::format(
        "{} read {}:{}, in which {}", actor.function->name,
        model::short_name(state.user.kernel->name()), state.argument->name,
        may_be_padding ? "nothing wrote some parts that may be padding"
                       : "no write to some parts was seen, but one may have been missed"));
  }
  context_.report(
      {.kind = Hazard::Kind::unset,
       .by = context_.describe(actor, state.argument->name, false),
       .memory = context_.describe(state.copied_from.value_or(context_.holding_at(place))),
       .index = index_at(parts[0].start, state.pointer, element_size),
       .bytes = parts[0].size() + (parts.size() > 1 ? parts[1].size() : 0),
       .earlier = context_.describe(state.user, state.argument->name, true),
       .source = state.argument->name});
}

void UnsetMemory::add_transfer(const model::Call& call, const Actor& actor,
                               const Transfer& transfer) {
  const auto& [source, target, size, reaches_host, others] = transfer;
  const bool is_map = !call.work.empty() && call.work[0].kind == model::Work::map;
  // The host may map memory for reading and writing only to fill it.
  if (reaches_host && source.memory != 0 && !(is_map && target.memory != 0))
    judge_download(actor, source, size);
  for (const Location& place : others) {
    if (!reaches_host) add_unseen(place);
  }
  if (target.memory == 0) return;
  const bool is_whole = actor.queue == 0 || size >= context_.holding_at(target).bytes.size();
  if (!is_whole && (!target.offset || size == 0)) return add_unseen(target);
  const Bytes bytes = is_whole && target.offset.value_or(0) == 0 && actor.queue == 0
                          ? Bytes{0, UINT64_MAX}
                          : context_.bytes_of(target, size);
  model::InitializedRanges part{{0, Initialized::yes}};
  if (!is_map && source.memory != 0 && source.offset && actor.queue != 0 &&
      context_.holding_at(source).bytes.size() != 0) {
    const State& from = state_of(source);
    part = slice(from.ranges, *source.offset, size);
    if (!is_all(part, Initialized::yes))
      state_of(target).copied_from = from.copied_from.value_or(context_.holding_at(source));
  }
  assign(state_of(target).ranges, bytes.start, bytes.size(), part);
}

}  // namespace gputap::analysis
