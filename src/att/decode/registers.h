#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "att/wave.h"

namespace gputap::att {

// Follows the register writes that say where kernels start and where code objects are loaded.
class Registers {
 public:
  // `queue` is 4 times the micro engine's low bit, plus the pipe.
  void write_compute(unsigned queue, uint32_t address, uint32_t value);
  void write_other(uint32_t address, uint32_t value);

  CodeAddress entry_of(unsigned queue) const;
  CodeAddress locate(uint64_t address) const { return locate(address, false); }
  // The markers for what was loaded before the trace began can follow the first waves.
  CodeAddress locate_late(CodeAddress place) const {
    return place.module == 0 ? locate(place.address, true) : place;
  }

 private:
  struct Loaded {
    uint64_t id, base, size;
    bool from_start;
  };

  CodeAddress locate(uint64_t address, bool only_from_start) const;
  void apply_marker(uint32_t tail);

  std::array<std::array<uint32_t, 2>, 8> programs_{};
  bool has_markers_ = false;
  std::optional<uint32_t> announced_field_;
  std::array<uint32_t, 16> fields_{};
  std::vector<Loaded> loaded_;
};

}  // namespace gputap::att
