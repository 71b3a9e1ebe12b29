// The part of an inspection that works out which memory a launch can reach.
#include "inject/values/inspection.h"

namespace gputap::inject {

using wire::Region;

namespace {

// Linux maps nothing in a process's first pages, or above 57 bits.
bool may_be_address(Word word) { return word >= 0x1000 && word >> 57 == 0; }

// Linux puts mappings and the heap in the upper half of 47 bits, where few integers or floats lie.
bool is_typical_address(Word word) { return word >> 46 == 1; }
// For one launch. Data that only looks like addresses must not cost a call to the driver per word.
constexpr size_t max_wrong_guesses = 256;

}  // namespace

Allocation Inspection::find_allocation(Word address) const {
  Allocation memory = allocation_at(address);
  if (memory.size == 0 && ask_driver_ != nullptr) memory = ask_driver_(address);
  return address - memory.start < memory.size ? memory : Allocation{};
}

void Inspection::add(Source source) {
  if (source.region.kind == Region::Kind::buffer || source.region.kind == Region::Kind::address) {
    source.plan = &plan_->pointer(source.region.parameter, source.region.position);
    source.region.may_hold_pointers = source.plan->may_hold_pointers;
  }
  if (source.region.kind == Region::Kind::variable) source.plan = &plan_->fallback();
  if (source.plan != nullptr) source.layout = plan_->layout(*source.plan);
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

bool Inspection::add_array(Region::Kind kind, uint32_t parameter, uint32_t position,
                           const KnownArray& array) {
  const Allocation memory = array.block.size != 0 ? array.block : find_allocation(array.address);
  const size_t count = items_.size();
  if (memory.size == 0) return false;
  const Word offset = array.address - memory.start;
  add({.region = {kind, 0, parameter, position, memory.start, memory.size, offset,
                  std::min(array.size, memory.size - offset)},
       .handle = reinterpret_cast<void*>(array.address),
       .plan = &plan_->fallback()});
  if (items_.size() == count) return true;
  items_[count].is_bounded = true;
  Source& source = items_[count].source;
  if (array.layout.stride == source.layout.stride) source.shape = array.shape;
  if (array.layout.stride != 0 && source.plan->is_guess != 0) {
    source.plan = nullptr;
    source.layout = array.layout;
    source.shape = array.shape;
    source.region.may_hold_pointers = 0;
  }
  return true;
}

void Inspection::add_argument(uint32_t parameter, const char* bytes, size_t size, bool is_address) {
  LocalArray<KnownArray> arrays;
  find_arrays(own_bytes(bytes, size), arrays);
  add_words(parameter, own_bytes(bytes, size), 0, is_address, arrays);
}

void Inspection::add_words(uint32_t parameter, BlobSource argument, Word start, bool is_address,
                           const Array<KnownArray>& arrays) {
  for (uint32_t position = 0; position + sizeof(Word) <= argument.size();
       position += sizeof(Word)) {
    const KnownArray* array =
        std::ranges::lower_bound(arrays, start + position, {}, &KnownArray::argument_start);
    if (array != arrays.end() && array->argument_start == start + position &&
        add_array(Region::Kind::address, parameter, position, *array)) {
      position += array->argument_size - sizeof(Word);
      continue;
    }
    const Word address = wire::load<Word>(static_cast<const char*>(argument.data) + position);
    if (!may_be_address(address)) continue;
    const Allocation memory = find_allocation(address);
    if (memory.size != 0) {
      const Word offset = address - memory.start;
      add({{Region::Kind::address, 0, parameter, position, memory.start, memory.size, offset,
            memory.size - offset},
           reinterpret_cast<void*>(address)});
      continue;
    }
    const bool is_pointer =
        is_address || &plan_->pointer(parameter, position) != &plan_->fallback();
    // The end of an array is passed as often as its size.
    if (is_pointer && allocation_at(address - 1).size == 0)
      remark(wire::Remark::Kind::untracked, {Region::Kind::address, 0, parameter, position});
  }
}

// A block may stop short within a parameter, of which the kernel then uses only that part.
void Inspection::add_arguments(const Slots* slots, BlobSource block,
                               const Array<KnownArray>* arrays) {
  if (slots == nullptr) return remark(wire::Remark::Kind::unread_arguments, {});
  LocalArray<KnownArray> found;
  is_from_graph_ = arrays != nullptr;
  if (!is_from_graph_) find_arrays(block, found);
  for (size_t i = 0; i < slots->size(); ++i) {
    const auto [offset, size] = (*slots)[i];
    if (offset >= block.size()) continue;
    add_words(i,
              own_bytes(static_cast<const char*>(block.data) + offset,
                        std::min<size_t>(size, block.size() - offset)),
              offset, false, is_from_graph_ ? *arrays : found);
  }
}

void Inspection::pass_over_variable() {
  remark(wire::Remark::Kind::untracked, {Region::Kind::variable});
}

// Takes the first `size` bytes of `memory` to be as `plan` says, if an element starts at `address`.
void Inspection::add_surround(const Source& from, const wire::PointerPlan& plan,
                              const Allocation& memory, Word address, Word size) {
  const Word stride = std::max(plan.stride, plan.address_stride);
  const bool is_aligned = stride == 0 || (address - memory.start) % stride == 0;
  const bool is_followed = from.region.memory != memory.start;
  add({.region = {Region::Kind::surround, is_followed ? 1 : from.region.may_hold_pointers,
                  from.region.parameter, from.region.position, memory.start, memory.size, 0, size},
       .handle = reinterpret_cast<void*>(memory.start),
       .plan = is_aligned ? &plan : &plan_->fallback()});
}

// Allocators put many arrays in one allocation, and nothing says where each ends. One is taken to
// end where an argument of another type begins, so that integers are never read as floats.
void Inspection::bound_addresses() {
  const size_t count = items_.size();
  for (size_t i = 0; i < count; ++i) {
    Region& region = items_[i].source.region;
    if (region.kind != Region::Kind::address || items_[i].source.shape.rank != 0) continue;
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
      if (items_[j].is_bounded) continue;
      lowest = std::min(lowest, other.region.offset);
      is_first_of_lowest = is_first_of_lowest && (j >= i || other.region.offset != region.offset);
    }
    if (!items_[i].is_bounded && lowest != 0 && lowest == region.offset && is_first_of_lowest) {
      const Source source = items_[i].source;
      add_surround(source, *source.plan, {region.memory, region.memory_size},
                   region.memory + lowest, lowest);
    }
  }
}

Allocation Inspection::memory_read_at(Word address) const {
  for (const Item& item : items_) {
    const Region& region = item.source.region;
    if (region.kind == Region::Kind::buffer || region.kind == Region::Kind::image) continue;
    const Allocation read = item.is_bounded ? Allocation{region.memory + region.offset, region.size}
                                            : Allocation{region.memory, region.memory_size};
    if (address - read.start < read.size) return read;
  }
  return {};
}

// Returns the memory in which further pointers add nothing.
Allocation Inspection::follow(const Source& from, Allocation memory, Word address) {
  if (const KnownArray array = is_from_graph_ ? KnownArray{} : array_at(address);
      array.block.size != 0)
    memory = array.block;
  if (const Allocation known = memory_read_at(address); known.size != 0) return known;
  // The launch has been enqueued, so it is too late to read more.
  if (deferred_[0]) {
    remark(wire::Remark::Kind::not_followed, from.region);
  } else {
    add_surround(from, plan_->pointee(*from.plan), memory, address, memory.size);
  }
  return memory;
}

void Inspection::follow_declared(const Source& from, Word start, const char* bytes, size_t size) {
  const wire::Layout slots = plan_->addresses(*from.plan);
  if (slots.runs.empty() || from.region.is_neighbour()) return;
  Allocation last;
  bool has_untracked = false;  // One settles the verdict, and each may cost a call to the driver.
  wire::for_each_scalar(slots, start, start + size, [&](wire::Scalar /*scalar*/, Word position) {
    const Word address = wire::load<Word>(bytes + (position - start));
    if (has_untracked || !may_be_address(address) || address - last.start < last.size) return;
    last = find_allocation(address);
    if (last.size != 0) last = follow(from, last, address);
    has_untracked = last.size == 0 && find_allocation(address - 1).size == 0;
  });
  if (has_untracked) remark(wire::Remark::Kind::holds_untracked, from.region);
}

void Inspection::follow_descriptors(const Source& from, const char* bytes, size_t size) {
  constexpr size_t alignment = 64;
  for (size_t at = 0; at + descriptor_bytes <= size; at += alignment) {
    const KnownArray array = array_described_by(bytes + at);
    if (array.size != 0 && memory_read_at(array.address).size == 0)
      add_array(Region::Kind::surround, from.region.parameter, from.region.position, array);
  }
}

// A kernel reaches what its data points to as well. Each addition is read in its turn, and so on.
void Inspection::follow_pointers(size_t index, Word start, const char* bytes, size_t size) {
  const Source from = items_[index].source;
  if (from.plan == nullptr) return;
  if (start == 0 && !deferred_[0])
    follow_descriptors(from, bytes, std::min(size, wire::piece_bytes));
  follow_declared(from, start, bytes, size);
  // Any other word counts as a pointer only if it lies in memory that is known.
  const Allocation span = allocated_span();
  Allocation last;
  for (size_t at = 0; (span.size != 0 || ask_driver_ != nullptr) && at + sizeof(Word) <= size;
       at += sizeof(Word)) {
    const Word address = wire::load<Word>(bytes + at);
    const bool is_worth_asking =
        is_typical_address(address) && ask_driver_ != nullptr && wrong_guesses_ < max_wrong_guesses;
    if ((address - span.start >= span.size && !is_worth_asking) || address - last.start < last.size)
      continue;
    last = is_worth_asking ? find_allocation(address) : allocation_at(address);
    if (last.size != 0) last = follow(from, last, address);
    wrong_guesses_ += is_worth_asking && last.size == 0 ? 1 : 0;
  }
}

}  // namespace gputap::inject
