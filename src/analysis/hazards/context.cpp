#include "analysis/hazards/context.h"

#include <fmt/core.h>

namespace gputap::analysis {

int64_t index_at(uint64_t position, uint64_t pointer, uint64_t element_size) {
  const auto offset = static_cast<int64_t>(position - pointer);
  const auto size = static_cast<int64_t>(element_size);
  return offset / size - (offset % size < 0 ? 1 : 0);
}

void Array::shift(uint64_t bytes) {
  for (uint64_t* position :
       {&region.offset, &pointer, &below.start, &below.end, &above.start, &above.end, &taint.first})
    *position += bytes;
  for (wire::ByteRun& run : changes) run = {run.start + bytes, run.end + bytes, run.is_dense};
}

Holding HazardContext::holding_of(model::Word handle_or_address, Bytes bytes) const {
  uint64_t offset = 0;
  const model::Object* object = playback.objects().by_address(handle_or_address, offset);
  if (object == nullptr) object = playback.objects().by_handle(handle_or_address);
  if (object == nullptr) return {handle_or_address, 0, 0, bytes};
  return {handle_or_address, object->id, object->site,
          bytes.size() != 0 ? bytes : Bytes{0, object->bytes}};
}

Holding HazardContext::holding_at(const Location& place) const {
  const model::Word address = place.memory + place.offset.value_or(0);
  const auto after = blocks.upper_bound(address);
  if (after == blocks.begin() || !std::prev(after)->second.bytes.contains(address))
    return holding_of(place.memory, {});
  Holding block = std::prev(after)->second;
  block.bytes = {std::max(block.bytes.start, place.memory) - place.memory,
                 block.bytes.end - place.memory};
  return block;
}

std::optional<Holding> HazardContext::owner_of(const Location& place) const {
  if (const model::Word inner = origins.sub_buffer_at(place); inner != 0) {
    const Location range = origins.place_of(inner);
    return holding_of(inner, {range.offset.value_or(0), range.end});
  }
  const Holding holding = holding_at(place);
  return holding.bytes.contains(place.offset.value_or(0)) ? std::optional(holding) : std::nullopt;
}

Bytes HazardContext::bytes_of(const Location& place, uint64_t size) const {
  if (place.offset && size != 0) return {*place.offset, *place.offset + size};
  const Bytes whole = holding_at(place).bytes;
  return {place.offset.value_or(0), whole.size() != 0 ? whole.end : UINT64_MAX};
}

Owner HazardContext::describe(const Holding& holding) const {
  return {holding.is_block  ? "a tensor"
          : holding.id != 0 ? fmt::format("{}#{}", model::Objects::memory_prefix, holding.id)
                            : "memory",
          playback.site(holding.site).text, holding.bytes.size()};
}

Party HazardContext::describe(const Actor& actor, std::string argument, bool writes) const {
  Party party{actor.launch,
              actor.kernel != nullptr ? actor.kernel->name() : actor.function->name,
              playback.site(actor.site).text,
              actor.op != nullptr ? actor.op->name : "",
              playback.site(actor.site).module,
              std::move(argument),
              "",
              writes};
  if (actor.queue == 0) return party;
  const model::Ordering::Queue& queue = playback.ordering().queue(actor.queue);
  const model::Object* object = playback.objects().by_handle(queue.handle);
  party.queue = queue.is_per_thread ? "a thread's default stream"
                : queue.handle == 0 ? "the default stream"
                : object != nullptr
                    ? fmt::format("{}#{}", playback.objects().prefix(*object), object->id)
                    : "another queue";
  return party;
}

std::string HazardContext::name_of(const Actor& actor, const Array& array) {
  return model::short_name(actor.kernel->name()) + ':' + array.declared->name;
}

void HazardContext::report(Hazard hazard, int64_t time) {
  constexpr size_t max_findings = 1000;
  const auto lines_of = [](const Hazard& each) {
    static const Party nobody;
    const Party& earlier = each.earlier ? *each.earlier : nobody;
    return std::tie(each.kind, each.by.name, each.by.site, each.by.argument, earlier.name,
                    earlier.site);
  };
  hazard.time = time;
  const auto same = std::ranges::find(findings, lines_of(hazard), lines_of);
  if (same != findings.end()) {
    same->count += std::exchange(latest_times[same - findings.begin()], time) != time ? 1 : 0;
  } else if (findings.size() == max_findings) {
    coverage.add(fmt::format("findings past the first {} are not listed", max_findings));
  } else {
    hazard.process = playback.info();
    findings.push_back(std::move(hazard));
    latest_times.push_back(time);
  }
}

}  // namespace gputap::analysis
