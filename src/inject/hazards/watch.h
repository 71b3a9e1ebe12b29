#pragma once

#include "inject/core/containers.h"
#include "inject/hazards/changes.h"
#include "inject/hazards/prepared.h"
#include "inject/values/device.h"

namespace gputap::inject {

// Records what one launch changed in its arrays and around them. Readers judge that, as only they
// know what ordered it and what had been initialized.
class Watch {
 public:
  // Null unless hazards are looked for. It has the turn until `finish`.
  static Watch* begin(Word command, Word launch);

  // A source that is a whole array is not copied: the caller, who scans it anyway, is to fill in
  // the result before `conclude`. For the others that is null.
  Changes* add(const Source& source);
  void before(Device& device);
  // Waits for the launch. False if there is nothing to conclude.
  bool after(Device& device);
  void conclude();
  // Frees this.
  void finish();

 private:
  // Bytes of one of the driver's allocations.
  struct Part {
    void* whole = nullptr;
    Word start = 0;
    Word size = 0;

    Word end() const { return start + size; }
  };
  struct Entry {
    wire::WatchedArray array;
    Source source;
    Part own;
    Changes* changes;  // Null unless it is compared.
    bool is_scanned;
    Part below;
    Part above;
  };
  // Parts that lie close are read as one.
  struct Window {
    Part part;
    const Entry* entry;
    Word place;  // In `copies_`.
  };

  static bool is_writable(const Entry& entry);
  void add_zones(Entry& entry) const;
  void add_window(const Entry& entry, const Part& part);
  bool read(Device& device, bool is_after);
  Copies copies_of(const Part& part) const;
  void compare(Entry& entry, Array<wire::ByteRun>& runs);

  Word command_ = 0;
  Word launch_ = 0;
  Array<Entry> entries_;
  Array<Window> windows_;
  std::array<Array<char>, 2> copies_;
  bool has_failed_ = false;
  bool is_ready_ = false;
};

// For a transfer between the host and a device, which the driver has accepted.
void note_lent(const void* host, size_t size, Word command, bool is_written);
// For an asynchronous copy between addresses. It uses the host's memory after its call only if the
// driver allocated that.
void note_copy(Word to, Word from, size_t size, Word command);

}  // namespace gputap::inject
