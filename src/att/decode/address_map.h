#pragma once

#include <array>
#include <map>
#include <optional>

#include "att/wave.h"

namespace gputap::att {

// What a stream's register writes say: where waves start, and where code objects are loaded.
class AddressMap {
 public:
  // A queue is a pipe plus 4 times an engine.
  void write_compute_register(unsigned queue, unsigned address, uint32_t value);
  void write_register(unsigned address, uint32_t value);

  CodeAddress entry(unsigned queue) const { return resolve(entries_[queue] << 16 >> 16); }
  CodeAddress resolve(uint64_t address) const { return find(address, false); }
  // Tries an absolute address again, on code objects that were announced after their use.
  CodeAddress resolve_late(CodeAddress place) const {
    return place.module == 0 ? find(place.address, true) : place;
  }

 private:
  struct Object {
    uint64_t id = 0;
    uint64_t size = 0;
    bool predates_trace = false;
  };

  void apply_marker(uint32_t flags);
  CodeAddress find(uint64_t address, bool must_predate_trace) const;

  std::array<uint64_t, 8> entries_{};
  bool has_markers_ = false;
  std::optional<unsigned> next_field_;
  std::array<uint32_t, 16> fields_{};
  std::map<uint64_t, Object> objects_;  // By load address. They never overlap.
  std::map<uint64_t, uint64_t> bases_;  // By id.
};

}  // namespace gputap::att
