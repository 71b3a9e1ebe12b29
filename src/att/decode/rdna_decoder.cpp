#include <bit>

#include "att/decode/decoder.h"
#include "att/decode/rdna_tokens.h"
#include "att/decode/rdna_wave.h"
#include "att/decode/stream_state.h"

namespace gputap::att {
namespace {

// The counts in a wave start that mark a context switch, as bits from `first_switch_count` on.
constexpr unsigned first_switch_count = 66;
constexpr unsigned switch_counts = 24;
constexpr unsigned saving_counts = 0x033;
constexpr unsigned restoring_counts = 0x3cc;

// A wave start and a wave end give the shader array, then the SIMD.
WaveSlot slot_from(uint64_t array_and_simd, uint64_t wgp, uint64_t slot) {
  return {uint8_t(bits(array_and_simd, 0, 1) << 7 | wgp), uint8_t(bits(array_and_simd, 1, 2)),
          uint8_t(slot)};
}

class RdnaDecoder {
 public:
  RdnaDecoder(std::string_view stream, int generation, uint64_t header, Code& code,
              const WaveHandler& handler)
      : stream_bytes_(stream.size()),
        layout_(rdna_layout(generation, header)),
        tokens_(stream, layout_),
        traced_cu_(bits(header, 19, 1) << 7 | bits(header, 15, 3)),
        traced_simd_(bits(header, 13, 2)),
        state_(generation, generation == 12 && bits(header, 59, 1) != 0, code, handler) {}

  StreamResult run() {
    while (!tokens_.at_end()) {
      const std::span<const Token> batch = tokens_.next_batch();
      state_.result.lost_data = tokens_.lost_data();
      apply(batch);
    }
    state_.result.is_cut = tokens_.is_cut();
    for (RdnaWave& wave : waves_) state_.deliver(wave, stream_bytes_);
    return state_.finish();
  }

 private:
  using Token = RdnaTokens::Token;

  template <typename Action>
  void for_open_waves(uint32_t slots, Action action) {
    for (; slots != 0; slots &= slots - 1) {
      if (RdnaWave& wave = waves_[std::countr_zero(slots)]; wave.is_open) action(wave);
    }
  }

  [[gnu::flatten]] void apply(std::span<const Token> tokens) {
    for (const Token& token : tokens) apply(token, token.time);
  }

  void apply(const Token& token, int64_t time) {
    const uint64_t word = token.word;
    const auto immediate = [time](RdnaWave& wave) { wave.immediate(time); };
    switch (token.type) {
      case RdnaToken::vector_instruction:
        return for_open_waves(1U << bits(word, 7, 5), [time](RdnaWave& wave) {
          wave.execute(time, {Category::vector, 1});
        });
      case RdnaToken::instruction:
        return for_open_waves(1U << layout_.instruction_slot.of(word), [&](RdnaWave& wave) {
          on_instruction(wave, layout_.operation.of(word), time);
        });
      case RdnaToken::one_immediate: return for_open_waves(1U << bits(word, 7, 5), immediate);
      case RdnaToken::immediates: return for_open_waves(bits(word, 8, 16), immediate);
      case RdnaToken::waves_ready:
        return for_open_waves(bits(word, 8, 16), [time](RdnaWave& wave) { wave.ready(time); });
      default: return apply_rare(token, time);
    }
  }

  void on_instruction(RdnaWave& wave, unsigned code, int64_t time) {
    const RdnaOperation operation = layout_.operations[code];
    switch (code) {
      case rdna_jump: return wave.jump(time, operation);
      case rdna_trap: return wave.trap(time);
      case rdna_trap_return: return wave.return_from_trap(time);
      case rdna_barrier: return wave.immediate(time);
      default:
        if (operation.category != Category::none) wave.execute(time, operation);
    }
  }

  [[gnu::noinline]] void apply_rare(const Token& token, int64_t time) {
    const uint64_t word = token.word;
    if (token.type == RdnaToken::wave_start || token.type == RdnaToken::long_wave_start) {
      on_wave_start(word, time, token.position / 8);
    } else if (token.type == RdnaToken::wave_end) {
      const WaveSlot slot = slot_from(word >> 8, layout_.wgp_of_end.of(word), bits(word, 15, 5));
      if (RdnaWave* wave = traced_wave(slot); wave != nullptr && wave->is_open) wave->finish(time);
      state_.record_end(slot, time);
    } else if (token.type == RdnaToken::new_pc) {
      const Field field = layout_.destination;
      const uint64_t address =
          4 * bits(tokens_.bits_at(token.position + field.first), 0, field.count);
      for_open_waves(1U << bits(word, 11, 5),
                     [&](RdnaWave& wave) { wave.arrive(state_.registers.locate(address)); });
    } else if (token.type == RdnaToken::register_write) {
      const uint32_t value = tokens_.bits_at(token.position + 32);
      if (bits(word, 15, 1) != 0) {
        state_.registers.write_compute(bits(word, 7, 3), bits(word, 16, 16), value);
      } else {
        state_.registers.write_other(bits(word, 16, 16), value);
      }
    } else if (token.type == RdnaToken::misc && bits(word, 19, 1) != 0) {
      std::ranges::for_each(waves_, &RdnaWave::suspend);
    }
  }

  RdnaWave* traced_wave(WaveSlot slot) {
    return slot.cu == traced_cu_ && slot.simd == traced_simd_ ? &waves_[slot.slot] : nullptr;
  }

  void on_wave_start(uint64_t word, int64_t time, size_t bytes_read) {
    const WaveSlot slot =
        slot_from(word >> 7, layout_.wgp_of_start.of(word), layout_.slot_of_start.of(word));
    if (const unsigned kind = bits(word, 25, 7) - first_switch_count; kind < switch_counts) {
      if (bits(saving_counts, kind, 1) != 0) on_save(slot, time);
      if (bits(restoring_counts, kind, 1) != 0) on_restore(slot, time, bytes_read);
      return;
    }
    const CodeAddress entry = state_.registers.entry_of(layout_.queue_of_start.of(word));
    if (state_.result.lost_data && state_.running_in(slot)) state_.record_end(slot, time - 1);
    state_.record_start(slot, time, entry);
    // The slot's previous wave was kept, because a destination can arrive after a wave's end.
    if (RdnaWave* wave = traced_wave(slot)) {
      state_.deliver(*wave, bytes_read);
      wave->start(slot, time, entry);
    }
  }

  void on_save(WaveSlot slot, int64_t time) {
    if (RdnaWave* wave = traced_wave(slot); wave != nullptr && wave->is_open) wave->trap(time);
    if (const std::optional<CodeAddress> entry = state_.running_in(slot)) {
      state_.result.occupancy.push_back({time, slot, false, *entry});
    }
  }

  void on_restore(WaveSlot slot, int64_t time, size_t bytes_read) {
    state_.record_start(slot, time, state_.running_in(slot).value_or(CodeAddress{}));
    RdnaWave* wave = traced_wave(slot);
    if (wave == nullptr) return;
    if (!wave->is_open || wave->has_ended) {
      state_.deliver(*wave, bytes_read);
      wave->start(slot, time, {});
    }
    wave->extend_trap(time);
    wave->suspend();
  }

  size_t stream_bytes_;
  RdnaLayout layout_;
  RdnaTokens tokens_;
  uint8_t traced_cu_;
  uint8_t traced_simd_;
  StreamState state_;
  std::array<RdnaWave, 32> waves_;
};

}  // namespace

StreamResult decode_rdna(std::string_view stream, int generation, Code& code,
                         const WaveHandler& handler) {
  return RdnaDecoder(stream, generation, word_at(stream, 0), code, handler).run();
}

}  // namespace gputap::att
