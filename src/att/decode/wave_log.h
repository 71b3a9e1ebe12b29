#pragma once

#include <algorithm>
#include <vector>

#include "att/wave.h"

namespace gputap::att {

// push_back would build the item on the stack and read it back in wider pieces, which stalls the
// CPU. Inlined into a loop, this writes it in place.
template <typename Item>
void append(std::vector<Item>& items, const Item& item) {
  items.emplace_back() = item;
}

// A damaged stream's clock can go back, or leap further than a step can hold.
inline uint32_t cycles_between(int64_t from, int64_t to) {
  return std::clamp<int64_t>(to - from, 0, UINT32_MAX);
}

// What one token says about one wave.
struct Event {
  enum Kind : uint8_t {
    issue,
    immediate,
    undescribed_issue,  // gfx9: the token that describes it has not come.
    early_immediate,    // gfx9: it came while the issue before it was undescribed.
    save,               // The step of a context switch.
    stall,
    destination,
    end,
    data_lost,
    restore,
    resume,
    handler_destination,
    handler_other,
  };

  int64_t time = 0;
  Kind kind = stall;
  Category category = Category::none;  // Of the step that it makes, if any.
  uint8_t operation = 0;
  uint32_t cycles = 0;
};

// A stream interleaves its waves. A decoder sorts the tokens into one log for each wave slot, so
// that the later passes see one wave at a time.
struct WaveLog {
  // The events from a trap or context save to the return. Most of them are the handler's.
  struct Absence {
    size_t first = 0;
    size_t end = SIZE_MAX;
    int starts_due = 0;  // gfx9: the wave starts of a context save that are still to come.
  };

  bool has_wave = false;
  bool has_end = false;
  WaveSlot place;
  int64_t begin = 0;
  std::vector<Event> events;
  std::vector<CodeAddress> addresses;  // The start address, then one for each destination.
  std::vector<Absence> absences;

  void open(WaveSlot slot, int64_t time, CodeAddress entry) {
    has_wave = true;
    has_end = false;
    place = slot;
    begin = time;
    events.clear();
    events.reserve(1 << 16);  // Untouched pages cost nothing, and growing would copy.
    absences.clear();
    addresses.assign(1, entry);
  }

  void add(const Event& event) {
    if (has_wave) append(events, event);
  }

  void add_destination(int64_t time, CodeAddress address) {
    add({time, Event::destination});
    if (has_wave) addresses.push_back(address);
  }

  void add_end(int64_t time) {
    add({time, Event::end, Category::message});
    has_end = true;
  }

  bool is_absent() const {
    return has_wave && !absences.empty() && absences.back().end == SIZE_MAX;
  }

  void leave(size_t first_event) {
    if (has_wave && !is_absent()) absences.push_back({first_event});
  }

  void add_return(int64_t time, uint32_t cycles) {
    add({time, Event::resume, Category::none, 0, cycles});
    if (is_absent()) absences.back().end = events.size();
  }
};

}  // namespace gputap::att
