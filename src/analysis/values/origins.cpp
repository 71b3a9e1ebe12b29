#include "analysis/values/origins.h"

namespace gputap::analysis {
namespace {

constexpr size_t remembered_writes = 256;

}  // namespace

Origins::Place Origins::place_of(model::Word word) const {
  const model::Objects& objects = playback_.objects();
  uint64_t offset = 0;
  if (const model::Object* memory = objects.by_address(word, offset))
    return {word - offset, memory->id, offset};
  const model::Object* object = objects.by_handle(word);
  if (object == nullptr || object->references <= 0) return {};
  const model::Object* parent = objects.by_handle(object->parent);
  return parent != nullptr ? Place{object->parent, parent->id, std::nullopt}
                           : Place{word, object->id, 0};
}

Origins::Place Origins::place_of(const wire::Region& region, uint64_t position) const {
  const bool by_handle = region.kind != wire::Region::Kind::address;
  const model::Object* object = playback_.objects().by_handle(region.memory);
  return by_handle && object != nullptr ? Place{region.memory, object->id, region.offset + position}
                                        : place_of(region.memory + region.offset + position);
}

Origins::History& Origins::history_of(const Place& place) {
  History& history = histories_[place.memory];
  if (history.object != place.object) history = {place.object, {}};
  return history;
}

const Origins::Write* Origins::latest(const Place& place) const {
  const auto history = histories_.find(place.memory);
  if (history == histories_.end() || history->second.object != place.object) return nullptr;
  const auto found = std::ranges::find_if(history->second.writes, [&](const Write& write) {
    return !place.offset || *place.offset - write.start < write.size;
  });
  return found != history->second.writes.end() ? &*found : nullptr;
}

void Origins::add(const model::Call& call) {
  using apigen::none;
  const apigen::Function& function = *call.function;
  if (function.writes == none || call.failed ||
      (function.reads != none && call.word(function.reads) == 0) ||
      (function.written_word != none && call.exit.word(function.written_word) == 0)) {
    return;
  }
  const bool is_output =
      function.writes != apigen::the_result && function.parameters[function.writes].is_output();
  const Place target = place_of(is_output ? call.blob(function.writes).at<model::Word>(0)
                                          : call.word(function.writes));
  if (target.memory == 0) return;
  // Rectangles and images count as covering everything.
  const bool is_linear = target.offset && (function.offset != none ||
                                           playback_.objects().by_handle(target.memory) == nullptr);
  const uint64_t bytes = call.exit.word(function.bytes_word);
  Write write{is_linear ? *target.offset + call.entry.word(function.offset) : 0,
              is_linear && bytes != 0 ? bytes : UINT64_MAX, &function, call.site, true};
  if (Place source = function.reads != none ? place_of(call.word(function.reads)) : Place{};
      source.memory != 0) {
    source.offset.reset();
    const Write* earlier = latest(source);
    write = earlier != nullptr ? Write{write.start, write.size, earlier->function, earlier->site,
                                       earlier->is_from_host}
                               : Write{write.start, write.size, &function, call.site, false};
  }
  History& history = history_of(target);
  history.writes.push_front(write);
  if (history.writes.size() <= remembered_writes) return;
  history.writes.pop_back();
  history.has_other_writes = true;
}

void Origins::add_unseen(const model::DeviceWork& launch) {
  for (size_t i = 0; i < launch.kernel->parameters().size(); ++i) {
    const model::Blob argument{launch.argument(i).bytes};
    for (size_t at = 0; at < argument.count<model::Word>(); ++at) {
      const Place place = place_of(argument.at<model::Word>(at));
      if (place.memory != 0) history_of(place).has_other_writes = true;
    }
  }
}

void Origins::add_seen(model::LaunchData& data) {
  for (model::Buffer& buffer : data.buffers) {
    const Place place = place_of(buffer.region, 0);
    if (place.memory == 0) continue;
    const History& history = history_of(place);
    const uint64_t start = place.offset.value_or(0);
    buffer.was_set =
        history.has_other_writes || std::ranges::any_of(history.writes, [&](const Write& write) {
          return start - write.start < write.size || write.start - start < buffer.region.size;
        });
  }
  for (const model::Buffer& buffer : data.buffers) {
    if (buffer.changed()) history_of(place_of(buffer.region, 0)).has_other_writes = true;
  }
}

std::optional<Origin> Origins::find(const wire::Region& region, uint64_t position) const {
  const Write* write = latest(place_of(region, position));
  if (write == nullptr) return std::nullopt;
  return Origin{write->function->name, playback_.site(write->site).text, write->is_from_host};
}

}  // namespace gputap::analysis
