#pragma once

#include <list>

#include "model/launch_data.h"
#include "model/playback.h"

namespace gputap::analysis {

// A call that gave memory its contents or, if it is a launch, may have.
struct Origin {
  std::string function;  // Empty if it has been forgotten.
  std::string site;
  bool is_from_host = false;
  uint64_t launch = 0;
  std::string kernel{};
  bool is_left_out = false;  // The user did not choose that launch.
};

// A byte of an allocation.
struct Location {
  model::Word memory = 0;  // Zero for what is no memory that an API gave out.
  uint64_t object = 0;     // Its id, as handles and addresses are reused.
  std::optional<uint64_t> offset;
  uint64_t end = UINT64_MAX;  // Of the sub-buffer that it was reached through.

  Location operator+(uint64_t bytes) const {
    return {memory, object, offset ? std::optional(*offset + bytes) : offset, end};
  }
};

// What a call moves. An end without an offset is a rectangle or an image.
struct Transfer {
  Location source;
  Location target;
  uint64_t size = 0;  // Zero if it is not known.
  bool reaches_host = false;
  // For a call whose description does not say which is which, all the memory that it names.
  std::vector<Location> others{};
};

// Remembers the last few transfers into each allocation, and the launches that were given it.
class Origins {
 public:
  explicit Origins(model::Playback& playback) : playback_(playback) {}

  // Returns what the call moves, if anything.
  std::optional<Transfer> add(const model::Call& call);
  // The last to write this byte, other than a launch that was examined for these Element::floats. A
  // copy on the device stands for the transfer that its source came from. Nothing if it is unset.
  std::optional<Origin> find(const Location& place, uint32_t floats) const;

  // How a launch had some memory.
  struct Use {
    uint32_t floats = 0;  // Of its elements.
    bool is_typed = false;
    bool may_write = false;
    bool is_examined = false;
    bool is_left_out = false;
  };
  void add_use(const model::DeviceWork& launch, const Location& place, const Use& use);
  // Whether the array that holds this byte starts at `from` or above, and was last given to a
  // kernel as elements of another type.
  bool has_other_type(const Location& place, uint32_t floats, uint64_t from) const;
  // Whether the host reads and writes it with no call.
  bool is_shared_with_host(const Location& place) const;

  // A launch whose data was not looked at may have written whatever it was given.
  void add_unseen(const model::DeviceWork& launch);
  // Fills in each buffer's `was_set` and `initialized`, and then notes what the launch wrote.
  void add_seen(model::LaunchData& data);

  Location place_of(const wire::Region& region) const;
  Location place_of(model::Word handle_or_address) const;
  // The handle of the smallest live one that holds this byte, or zero.
  model::Word sub_buffer_at(const Location& place) const;
  // Calls `visit(parameter, position, place)` for each word of the arguments that names memory.
  template <typename Visit>
  void for_each_memory(const model::DeviceWork& launch, Visit visit) const {
    if (launch.launch == 0) return;
    for (uint32_t i = 0; i < launch.kernel->parameters().size(); ++i) {
      const model::Blob argument{launch.argument(i).bytes};
      for (uint32_t at = 0; at < argument.count<model::Word>(); ++at) {
        const Location place = place_of(argument.at<model::Word>(at));
        if (place.memory != 0) visit(i, static_cast<uint32_t>(at * sizeof(model::Word)), place);
      }
    }
  }

 private:
  struct Author {
    const apigen::Function* function = nullptr;
    model::Word site = 0;
    bool is_from_host = false;
    uint64_t launch = 0;
    const model::Kernel* kernel = nullptr;
    bool is_left_out = false;
  };
  struct Write {
    uint64_t start;
    uint64_t size;
    uint64_t serial;
    Author author;
  };
  struct LaunchWrite {
    uint32_t examined_floats;
    uint64_t serial;
    Author author;
  };
  // What starts at an offset that kernels were given.
  struct Array {
    std::optional<uint32_t> floats;
    uint64_t end = UINT64_MAX;
    uint64_t serial = 0;              // Of the use that gave it its type.
    std::vector<LaunchWrite> writes;  // The last of each sort.
  };
  struct History {
    uint64_t object = 0;
    std::list<Write> writes;        // Unlike a deque, it takes no memory while it is empty.
    bool has_other_writes = false;  // By launches, or by transfers that have been forgotten.
    bool has_forgotten = false;
    bool is_shared_with_host = false;
    std::map<uint64_t, Array> arrays{};
    model::InitializedRanges initialized{};
    bool has_unseen_launches = false;
  };

  Location place_in_call(model::Word word, const model::Call& call, int offset) const;
  std::optional<Transfer> transfer_of(const model::Call& call) const;
  void initialize(const apigen::Function& function, const Transfer& transfer,
                  const Location& target);
  model::InitializedRanges initialized_in(const wire::Region& region, const Location& place) const;
  History& history_of(const Location& place);
  const History* known_history(const Location& place) const;
  std::optional<Author> last_author(const Location& place, uint64_t size, uint32_t floats) const;

  model::Playback& playback_;
  std::unordered_map<model::Word, History> histories_;
  std::unordered_map<model::Word, std::pair<uint64_t, uint64_t>> ranges_in_parents_;
  uint64_t serial_ = 0;
};

}  // namespace gputap::analysis
