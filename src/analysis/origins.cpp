#include "analysis/origins.h"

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
  const Place target = place_of(call.word(function.writes));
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
  History& history = histories_[target.memory];
  if (history.object != target.object) history = {target.object, {}};
  history.writes.push_front(write);
  if (history.writes.size() > remembered_writes) history.writes.pop_back();
}

std::optional<Origin> Origins::find(const wire::View& view, uint64_t position) const {
  const bool by_handle = view.kind != wire::View::Kind::address;
  const model::Object* object = playback_.objects().by_handle(view.memory);
  const Write* write =
      latest(by_handle && object != nullptr ? Place{view.memory, object->id, view.offset + position}
                                            : place_of(view.memory + view.offset + position));
  if (write == nullptr) return std::nullopt;
  return Origin{write->function->name, playback_.catalog().sites.find(write->site).text,
                write->is_from_host};
}

}  // namespace gputap::analysis
