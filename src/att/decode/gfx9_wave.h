#pragma once

#include "att/decode/wave_builder.h"

namespace gputap::att {

// The timing rules of gfx9. An issue token says when a wave stalled or issued; an instruction
// token follows a few cycles later, and says what was issued.
class Gfx9Wave : public WaveBuilder {
 public:
  void start(WaveSlot slot, int64_t time, CodeAddress entry);
  void stall(int64_t time);
  void issue(int64_t time);
  void immediate(int64_t time);
  // `phase` is shared by the stream's waves: it tracks where in a four-cycle round SIMD 0 issues.
  void instruction(int64_t time, unsigned type, unsigned& phase);
  void finish(int64_t time);
  // Drops the steps that no instruction token has described.
  void drop_unfinished();

  void request_save() { trap_ = Trap::save_requested; }
  // A wave start that belongs to a context save or restore.
  void switch_context(int64_t time);
  bool is_trapped() const { return trap_ != Trap::none; }

 private:
  enum class Trap : uint8_t { none, save_requested, saved, awaiting_return };

  void charge_stalls(size_t index);
  void replay(size_t index, unsigned original_type, int64_t time);

  Trap trap_ = Trap::none;
  size_t described_ = 0;  // No step before this one awaits its instruction token.
  std::vector<int64_t> stalls_;
  std::array<size_t, 32> last_of_type_{};  // One more than the step's index.
};

}  // namespace gputap::att
