// The part of an inspection that works out which memory a launch can reach.
#include "inject/values/inspection.h"

namespace gputap::inject {

using wire::Region;

void Inspection::add(Source source) {
  if (source.region.kind == Region::Kind::buffer || source.region.kind == Region::Kind::address) {
    const wire::PointerPlan& pointer =
        plan_->pointer(source.region.parameter, source.region.position);
    source.layout = plan_->layout(pointer);
    source.region.may_hold_pointers = pointer.may_hold_pointers;
  }
  if (source.detail.size() != 0) {
    void* copy = std::malloc(source.detail.size());
    if (copy == nullptr) return give_up(wire::Skip::out_of_memory);
    source.detail.data = std::memcpy(copy, source.detail.data, source.detail.size());
  } else {
    source.detail = {};
  }
  if (source.region.kind == Region::Kind::image) {
    const auto& image = *static_cast<const wire::Image*>(source.detail.data);
    source.layout = {image.pixel_bytes, {&image.channels, 1}};
  }
  if (!items_.append({source})) give_up(wire::Skip::out_of_memory);
}

void Inspection::add_argument(uint32_t parameter, const char* bytes, size_t size) {
  for (uint32_t position = 0; position + sizeof(Word) <= size; position += sizeof(Word)) {
    const Word address = wire::load<Word>(bytes + position);
    const Allocation memory = allocation_at(address);
    if (memory.size == 0) continue;
    const Word offset = address - memory.start;
    add({{Region::Kind::address, 0, parameter, position, memory.start, memory.size, offset,
          memory.size - offset},
         reinterpret_cast<void*>(address)});
  }
}

void Inspection::add_arguments(const Slots& slots, BlobSource block) {
  for (size_t i = 0; i < slots.size() && slots[i].offset + slots[i].size <= block.size(); ++i) {
    add_argument(i, static_cast<const char*>(block.data) + slots[i].offset, slots[i].size);
  }
}

// Allocators put many arrays in one allocation, and nothing says where each ends. One is taken to
// end where an argument of another type begins, so that integers are never read as floats.
void Inspection::bound_addresses() {
  const size_t count = items_.size();
  for (size_t i = 0; i < count; ++i) {
    Region& region = items_[i].source.region;
    if (region.kind != Region::Kind::address) continue;
    const Word layout = items_[i].source.layout.id();
    Word lowest = region.offset;
    bool is_first_of_lowest = true;
    for (size_t j = 0; j < count; ++j) {
      const Source& other = items_[j].source;
      if (other.region.kind != Region::Kind::address || other.region.memory != region.memory)
        continue;
      if (other.region.offset > region.offset && (layout == 0 || other.layout.id() != layout)) {
        region.size = std::min(region.size, other.region.offset - region.offset);
      }
      lowest = std::min(lowest, other.region.offset);
      is_first_of_lowest = is_first_of_lowest && (j >= i || other.region.offset != region.offset);
    }
    if (is_for_replay() && lowest != 0 && lowest == region.offset && is_first_of_lowest) {
      add({{Region::Kind::surround, region.may_hold_pointers, region.parameter, region.position,
            region.memory, region.memory_size, 0, lowest},
           reinterpret_cast<void*>(region.memory)});
    }
  }
}

// A replay needs what the data points to as well. Each addition is read in its turn, and so on.
void Inspection::follow_pointers(const char* bytes, size_t size) {
  const Allocation span = allocated_span();
  Allocation last;
  for (size_t at = 0; span.size != 0 && at + sizeof(Word) <= size; at += sizeof(Word)) {
    const Word address = wire::load<Word>(bytes + at);
    if (address - span.start >= span.size || address - last.start < last.size) continue;
    last = allocation_at(address);
    const auto has_it = [&](const Item& item) { return item.source.region.memory == last.start; };
    if (last.size == 0 || std::any_of(items_.begin(), items_.end(), has_it)) continue;
    add({{Region::Kind::surround, 1, 0, 0, last.start, last.size, 0, last.size},
         reinterpret_cast<void*>(last.start)});
  }
}

}  // namespace gputap::inject
