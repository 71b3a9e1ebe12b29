#include "analysis/values/origins.h"

namespace gputap::analysis {
namespace {

constexpr size_t remembered_writes = 256;
constexpr size_t remembered_arrays = 4096;

bool moves_data(model::Work kind) {
  using enum model::Work;
  return kind == to_device || kind == to_host || kind == on_device || kind == copy || kind == fill;
}

}  // namespace

Location Origins::place_of(model::Word word) const {
  const model::Objects& objects = playback_.objects();
  uint64_t offset = 0;
  if (const model::Object* memory = objects.by_address(word, offset))
    return {word - offset, memory->id, offset};
  const model::Object* object = objects.by_handle(word);
  if (object == nullptr || object->references <= 0 ||
      objects.prefix(*object) != model::Objects::memory_prefix)
    return {};
  const model::Object* parent = objects.by_handle(object->parent);
  if (parent == nullptr) return {word, object->id, 0};
  const auto known = offsets_in_parents_.find(word);
  return {object->parent, parent->id,
          known != offsets_in_parents_.end() ? std::optional(known->second) : std::nullopt};
}

Location Origins::place_of(const wire::Region& region) const {
  const bool by_handle =
      region.kind == wire::Region::Kind::buffer || region.kind == wire::Region::Kind::image;
  const model::Object* object = playback_.objects().by_handle(region.memory);
  return by_handle && object != nullptr ? Location{region.memory, object->id, region.offset}
                                        : place_of(region.memory + region.offset);
}

Location Origins::place_in_call(model::Word word, const model::Call& call, int offset) const {
  Location place = place_of(word);
  if (offset != apigen::none) return place + call.word(offset);
  if (playback_.objects().by_handle(place.memory) != nullptr) place.offset.reset();
  return place;
}

Origins::History& Origins::history_of(const Location& place) {
  History& history = histories_[place.memory];
  if (history.object != place.object) history = {place.object, {}};
  return history;
}

const Origins::History* Origins::known_history(const Location& place) const {
  const auto found = histories_.find(place.memory);
  return found != histories_.end() && found->second.object == place.object ? &found->second
                                                                           : nullptr;
}

std::optional<Origins::Author> Origins::last_author(const Location& place, uint64_t size,
                                                    uint32_t reals) const {
  const History* history = known_history(place);
  if (history == nullptr) return std::nullopt;
  const auto transfer = std::ranges::find_if(history->writes, [&](const Write& write) {
    return !place.offset || *place.offset - write.start < write.size ||
           write.start - *place.offset < size;
  });
  const bool has_transfer = transfer != history->writes.end();
  const LaunchWrite* launch = nullptr;
  const auto rank = [](const LaunchWrite& write) {
    return std::pair(write.author.is_left_out, write.serial);
  };
  for (const auto& [start, array] : history->arrays) {
    if (place.offset && start >= *place.offset + size) break;
    for (const LaunchWrite& write : array.writes) {
      if ((write.examined_reals & reals) == 0 &&
          (!has_transfer || write.serial > transfer->serial) &&
          (launch == nullptr || rank(write) > rank(*launch))) {
        launch = &write;
      }
    }
  }
  if (launch != nullptr) return launch->author;
  if (has_transfer) return transfer->author;
  return history->has_forgotten ? std::optional(Author()) : std::nullopt;
}

std::optional<Transfer> Origins::transfer_of(const model::Call& call) const {
  using apigen::none;
  const apigen::Function& function = *call.function;
  const model::DeviceWork* work = call.work.empty() ? nullptr : call.work.data();
  const bool moves = work != nullptr && moves_data(work->kind);
  if (call.failed || (function.writes == none && !moves) ||
      (function.reads != none && call.word(function.reads) == 0)) {
    return std::nullopt;
  }
  Transfer transfer{.size = moves ? work->bytes : call.exit.word(function.bytes_word),
                    .reaches_host = moves && work->kind == model::Work::to_host};
  if (function.reads != none)
    transfer.source = place_in_call(call.word(function.reads), call, function.read_offset);
  if (function.writes != none) {
    const bool is_output =
        function.writes != apigen::the_result && function.parameters[function.writes].is_output();
    const Location target = place_in_call(
        is_output ? call.blob(function.writes).at<model::Word>(0) : call.word(function.writes),
        call, function.offset);
    if (call.exit.word(function.read_word) != 0) transfer = {target, {}, transfer.size, true};
    if (function.written_word == none || call.exit.word(function.written_word) != 0)
      transfer.target = target;
    transfer.reaches_host |= moves && target.memory == 0;
  } else if (function.reads != none) {
    transfer.reaches_host = true;
  } else {
    for (int i = 0; i < std::ssize(function.parameters); ++i) {
      const Location place = place_of(call.word(i));
      if (place.memory != 0) transfer.others.push_back({place.memory, place.object, std::nullopt});
    }
  }
  return transfer;
}

std::optional<Transfer> Origins::add(const model::Call& call) {
  const apigen::Function& function = *call.function;
  if (function.parent != apigen::none && function.offset != apigen::none && !call.failed)
    offsets_in_parents_[call.word(function.creates)] =
        call.blob(function.offset).at<model::Word>(0);
  std::optional<Transfer> transfer = transfer_of(call);
  if (!transfer) return transfer;
  // Rectangles and images count as covering everything.
  const auto add_write = [&](const Location& target, const Author& author) {
    History& history = history_of(target);
    history.writes.push_front({target.offset.value_or(0),
                               target.offset && transfer->size != 0 ? transfer->size : UINT64_MAX,
                               ++serial_, author});
    history.is_shared_with_host |=
        function.role == apigen::Role::allocation && function.reads == apigen::none;
    if (history.writes.size() <= remembered_writes) return;
    history.writes.pop_back();
    history.has_other_writes = history.has_forgotten = true;
  };
  const Location& source = transfer->source;
  if (transfer->target.memory != 0) {
    const bool is_copy = function.reads != apigen::none && source.memory != 0;
    const Author own{&function, call.site, !is_copy};
    constexpr uint32_t any_reals = UINT32_MAX;
    add_write(transfer->target,
              is_copy ? last_author(source, transfer->size, any_reals).value_or(own) : own);
  }
  for (const Location& place : transfer->others) {
    if (!transfer->reaches_host) add_write(place, {&function, call.site, false});
  }
  return transfer;
}

void Origins::add_use(const model::DeviceWork& launch, const Location& place, const Use& use) {
  std::map<uint64_t, Array>& arrays = history_of(place).arrays;
  const uint64_t start = place.offset.value_or(0);
  const bool has_room = arrays.size() < remembered_arrays || arrays.contains(start);
  Array& array = arrays[has_room ? start : 0];
  if (use.is_typed && has_room) array.reals = use.reals;
  if (!use.may_write) return;
  const LaunchWrite write{use.is_examined ? use.reals : 0,
                          ++serial_,
                          {launch.call->function, launch.call->site, false, launch.launch,
                           launch.kernel, use.is_left_out}};
  const auto same = std::ranges::find_if(array.writes, [&](const LaunchWrite& other) {
    return other.examined_reals == write.examined_reals &&
           other.author.is_left_out == use.is_left_out;
  });
  (same != array.writes.end() ? *same : array.writes.emplace_back()) = write;
}

bool Origins::has_other_type(const Location& place, uint32_t reals) const {
  const History* history = known_history(place);
  if (history == nullptr) return false;
  const auto after = history->arrays.upper_bound(place.offset.value_or(0));
  if (after == history->arrays.begin()) return false;
  return (std::prev(after)->second.reals.value_or(reals) & reals) == 0;
}

bool Origins::is_shared_with_host(const Location& place) const {
  const History* history = known_history(place);
  return history != nullptr && history->is_shared_with_host;
}

void Origins::add_unseen(const model::DeviceWork& launch) {
  for_each_memory(launch,
                  [this](uint32_t /*parameter*/, uint32_t /*position*/, const Location& place) {
                    history_of(place).has_other_writes = true;
                  });
}

void Origins::add_seen(model::LaunchData& data) {
  for (model::Buffer& buffer : data.buffers) {
    const Location place = place_of(buffer.region);
    if (place.memory == 0) continue;
    const History& history = history_of(place);
    const uint64_t start = place.offset.value_or(0);
    buffer.was_set =
        history.has_other_writes || std::ranges::any_of(history.writes, [&](const Write& write) {
          return start - write.start < write.size || write.start - start < buffer.region.size;
        });
  }
  for (const model::Buffer& buffer : data.buffers) {
    if (buffer.changed()) history_of(place_of(buffer.region)).has_other_writes = true;
  }
}

std::optional<Origin> Origins::find(const Location& place, uint32_t reals) const {
  if (place.memory == 0) return Origin();
  const std::optional<Author> author = last_author(place, 1, reals);
  if (!author) return std::nullopt;
  if (author->function == nullptr) return Origin();
  return Origin{author->function->name,
                playback_.site(author->site).text,
                author->is_from_host,
                author->launch,
                author->kernel != nullptr ? author->kernel->name() : "",
                author->is_left_out};
}

}  // namespace gputap::analysis
