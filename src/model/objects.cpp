#include "model/objects.h"
#include <bit>

namespace gputap::model {
namespace {

bool holds_memory(const Object& object) { return object.references > 0 || object.children > 0; }

Object* find_in(const trace::WordMap<Object*>& objects, Word key) {
  const auto found = objects.find(key);
  return found != objects.end() ? found->second : nullptr;
}

}  // namespace

uint32_t Objects::kind(std::string_view prefix) {
  const auto found = std::ranges::find(kinds_, prefix, &Kind::prefix);
  if (found != kinds_.end()) return found - kinds_.begin();
  kinds_.push_back({std::string(prefix)});
  return kinds_.size() - 1;
}

Object& Objects::object_for(Word handle) {
  Object*& object = handles_[handle];
  if (object == nullptr) object = &handle_objects_.emplace_back();
  return *object;
}

void Objects::create(Word handle, Object object, bool by_address) {
  if (handle == 0) return;
  object.id = ++kinds_[object.kind].count;
  if (by_address) {
    // Whatever lay here is gone, even if its release is not in the trace, as after a device reset.
    const Word end = handle + std::max<uint64_t>(object.bytes, 1);
    auto old = memory_.lower_bound(handle);
    for (; old != memory_.end() && (old->first < end || old->first == handle);
         old = memory_.erase(old)) {
      update(old->second, -old->second.references, 0);
      memory_starts_.erase(old->first);
    }
    // Memory with an address has a parent only if it is a mapping.
    Object* physical = find_in(handles_, std::exchange(object.parent, 0));
    if (physical != nullptr && physical->bytes != 0 && holds_memory(*physical)) {
      update(*physical, 0, 1);
      object.backing = physical;
      object.devices = 0;
    }
    memory_starts_[handle] = &memory_.emplace_hint(old, handle, object)->second;
  } else {
    if (Object* parent = find_in(handles_, object.parent)) update(*parent, 0, 1);
    // Physical memory lives on in its mappings, even if its handle is given out again.
    if (const Object* old = object.bytes != 0 ? find_in(handles_, handle) : nullptr;
        old != nullptr && old->children > 0 && old->references <= 0)
      handles_.erase(handle);
    Object& slot = object_for(handle);
    if (holds_memory(slot)) count_bytes(slot, slot.devices, -1);
    slot = object;
  }
  count_bytes(object, object.devices, 1);
  any_follows_use_ = any_follows_use_ || object.follows_use;
}

void Objects::count_bytes(const Object& object, uint64_t devices, int64_t sign) {
  for (; devices != 0 && object.bytes != 0; devices &= devices - 1) {
    const size_t slot = std::countr_zero(devices);
    if (slot >= memory_use_.size()) memory_use_.resize(slot + 1);
    MemoryUse& use = memory_use_[slot];
    if (sign < 0) use.peak_bytes = peak_bytes(slot);
    use.live_bytes += sign * object.bytes;
    ++memory_version_;
    if (on_bytes) on_bytes(object, slot, sign > 0 ? Change::allocated : Change::freed);
  }
}

void Objects::use_on(Word handle_or_address, const Device& device) {
  uint64_t offset = 0;
  Object* object = by_address(handle_or_address, offset) != nullptr
                       ? find_in(memory_starts_, handle_or_address - offset)
                       : find_in(handles_, handle_or_address);
  if (object != nullptr && object->parent != 0) object = find_in(handles_, object->parent);
  if (object == nullptr || !object->follows_use || !holds_memory(*object)) return;
  // This leaves no peak behind, or a program that allocates for all its devices first would seem to
  // need their sum.
  if (object->devices == bit_of({}) && object->bytes != 0) {
    memory_use_[0].live_bytes -= object->bytes;
    if (on_bytes) on_bytes(*object, 0, Change::withdrawn);
  }
  object->devices &= ~bit_of({});
  count_bytes(*object, bit_of(device) & ~object->devices, 1);
  object->devices |= bit_of(device);
}

void Objects::mention(Word handle, uint32_t kind) {
  if (handle != 0 && !handles_.contains(handle)) object_for(handle) = {kind, ++kinds_[kind].count};
}

void Objects::update(Object& object, int references, int children) {
  const bool held = holds_memory(object);
  object.references += references;
  object.children += children;
  if (held == holds_memory(object)) return;
  count_bytes(object, object.devices, held ? -1 : 1);
  if (object.backing != nullptr) update(*object.backing, 0, held ? -1 : 1);
  Object* parent = find_in(handles_, object.parent);
  if (parent != nullptr && parent->id < object.id) update(*parent, 0, held ? -1 : 1);
}

void Objects::change_references(Word handle, int change, bool by_address) {
  if (Object* object = find_in(by_address ? memory_starts_ : handles_, handle))
    update(*object, change, 0);
}

void Objects::release_above(Word address, uint64_t size) {
  for (auto piece = memory_.upper_bound(address);
       piece != memory_.end() && piece->first - address < size; ++piece)
    update(piece->second, -piece->second.references, 0);
}

const Object* Objects::by_handle(Word handle) const { return find_in(handles_, handle); }

const Object* Objects::by_address(Word address, uint64_t& offset) const {
  if (const Object* object = find_in(memory_starts_, address)) {
    offset = 0;
    return object;
  }
  auto found = memory_.upper_bound(address);
  if (found == memory_.begin()) return nullptr;
  --found;
  offset = address - found->first;
  const Object& object = found->second;
  return offset < object.bytes && object.references > 0 ? &object : nullptr;
}

void Objects::for_each_unreleased(const std::function<void(const Object&)>& visit) const {
  const auto consider = [&](const Object& object) {
    if (object.creator != nullptr && object.references > 0) visit(object);
  };
  std::ranges::for_each(handle_objects_, consider);
  for (const auto& [address, object] : memory_) consider(object);
}

}  // namespace gputap::model
