#pragma once

#include <vector>

#include "att/wave.h"

namespace gputap::att {

// push_back would build the item on the stack and read it back in wider pieces, which stalls the
// CPU. Inlined into a loop, this writes it in place.
template <typename Item>
void append(std::vector<Item>& items, const Item& item) {
  items.emplace_back() = item;
}

// What one token says about one wave.
struct Event {
  enum Kind : uint8_t {
    stall,
    issue,
    immediate,
    destination,
    end,
    suspend,  // The wave stops for a context save.
    save,     // The handler takes over, also after a trap.
    restore,
    resume,
    // gfx9 only, where a second token describes each issue.
    undescribed_issue,
    early_immediate,  // It came while the issue before it was undescribed.
  };

  int64_t time = 0;
  Kind kind = stall;
  // The rest describes an issue.
  Category category = Category::none;
  uint8_t operation = 0;
  uint32_t cycles = 0;
};

// A stream interleaves its waves. A decoder sorts the tokens into one log for each wave slot, so
// that the later passes see one wave at a time.
struct WaveLog {
  bool has_wave = false;
  bool has_end = false;
  WaveSlot place;
  int64_t begin = 0;
  std::vector<Event> events;
  std::vector<CodeAddress> addresses;  // The start address, then one for each destination.

  void open(WaveSlot slot, int64_t time, CodeAddress entry) {
    has_wave = true;
    has_end = false;
    place = slot;
    begin = time;
    events.clear();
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
    add({time, Event::end});
    has_end = true;
  }
};

}  // namespace gputap::att
