#pragma once

#include <list>

#include "model/launch_data.h"
#include "model/playback.h"

namespace gputap::analysis {

// A call that gave memory its contents.
struct Origin {
  std::string function;
  std::string site;
  bool is_from_host = false;
};

// Remembers the last few transfers into each allocation.
class Origins {
 public:
  explicit Origins(model::Playback& playback) : playback_(playback) {}

  void add(const model::Call& call);
  // The latest transfer that covers this byte of the buffer. A copy on the device stands for the
  // transfer that its source came from.
  std::optional<Origin> find(const wire::Region& region, uint64_t position) const;

  // A launch whose data was not looked at may have written whatever it was given.
  void add_unseen(const model::DeviceWork& launch);
  // Fills in each buffer's `was_set`, and then notes what the launch wrote.
  void add_seen(model::LaunchData& data);

 private:
  struct Write {
    uint64_t start;
    uint64_t size;
    const apigen::Function* function;
    model::Word site;
    bool is_from_host;
  };
  struct History {
    uint64_t object = 0;            // Its id, as handles are reused.
    std::list<Write> writes;        // Unlike a deque, it takes no memory while it is empty.
    bool has_other_writes = false;  // By launches, or by transfers that have been forgotten.
  };
  struct Place {
    model::Word memory = 0;
    uint64_t object = 0;
    std::optional<uint64_t> offset;  // Not known within a sub-buffer.
  };

  Place place_of(model::Word handle_or_address) const;
  Place place_of(const wire::Region& region, uint64_t position) const;
  History& history_of(const Place& place);
  const Write* latest(const Place& place) const;

  model::Playback& playback_;
  std::unordered_map<model::Word, History> histories_;
};

}  // namespace gputap::analysis
