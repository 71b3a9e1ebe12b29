#include "model/objects.h"

namespace gputap::model {
namespace {

bool holds_memory(const Object& object) { return object.references > 0 || object.children > 0; }

}  // namespace

uint32_t Objects::kind(std::string_view prefix) {
  const auto found = std::ranges::find(kinds_, prefix, &Kind::prefix);
  if (found != kinds_.end()) return found - kinds_.begin();
  kinds_.push_back({std::string(prefix)});
  return kinds_.size() - 1;
}

void Objects::create(Word handle, Object object, bool by_address) {
  if (handle == 0) return;
  object.id = ++kinds_[object.kind].count;
  if (by_address) {
    // Whatever lay here is gone, even if its release is not in the trace, as after a device reset.
    const auto last = memory_.lower_bound(handle + std::max<uint64_t>(object.bytes, 1));
    for (auto old = memory_.lower_bound(handle); old != last && old != memory_.end();) {
      update(old->second, -old->second.references, 0);
      old = memory_.erase(old);
    }
    memory_.emplace(handle, object);
  } else {
    if (const auto parent = handles_.find(object.parent); parent != handles_.end()) {
      update(parent.value(), 0, 1);
    }
    Object& slot = handles_[handle];
    if (holds_memory(slot)) live_bytes_ -= slot.bytes;
    slot = object;
  }
  live_bytes_ += object.bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
}

void Objects::mention(Word handle, uint32_t kind) {
  if (handle != 0 && !handles_.contains(handle)) handles_[handle] = {kind, ++kinds_[kind].count};
}

void Objects::update(Object& object, int references, int children) {
  const bool held = holds_memory(object);
  object.references += references;
  object.children += children;
  if (held == holds_memory(object)) return;
  live_bytes_ += held ? -object.bytes : object.bytes;
  const auto parent = handles_.find(object.parent);
  if (parent != handles_.end() && parent->second.id < object.id) {
    update(parent.value(), 0, held ? -1 : 1);
  }
}

void Objects::change_references(Word handle, int change, bool by_address) {
  if (by_address) {
    if (const auto found = memory_.find(handle); found != memory_.end())
      update(found->second, change, 0);
  } else if (const auto found = handles_.find(handle); found != handles_.end()) {
    update(found.value(), change, 0);
  }
}

const Object* Objects::by_handle(Word handle) const {
  const auto found = handles_.find(handle);
  return found != handles_.end() ? &found->second : nullptr;
}

const Object* Objects::by_address(Word address, uint64_t& offset) const {
  auto found = memory_.upper_bound(address);
  if (found == memory_.begin()) return nullptr;
  --found;
  offset = address - found->first;
  const Object& object = found->second;
  return offset == 0 || (offset < object.bytes && object.references > 0) ? &object : nullptr;
}

void Objects::for_each_unreleased(const std::function<void(const Object&)>& visit) const {
  const auto visit_all = [&](const auto& objects) {
    for (const auto& [handle, object] : objects) {
      if (object.creator != nullptr && object.references > 0) visit(object);
    }
  };
  visit_all(handles_);
  visit_all(memory_);
}

}  // namespace gputap::model
