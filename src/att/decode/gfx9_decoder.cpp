#include <bit>

#include "att/decode/bits.h"
#include "att/decode/decoder.h"
#include "att/decode/gfx9_wave.h"
#include "att/decode/stream_state.h"

namespace gputap::att {
namespace {

enum TokenType : uint8_t {
  misc = 0,
  timestamp = 1,
  register_write = 2,
  wave_start = 3,
  compute_register_write = 5,
  wave_end = 6,
  instruction = 10,
  new_pc = 11,
  issue = 13,
  counters = 14,
  private_register_write = 15,
};
constexpr std::array<uint8_t, 16> token_bytes = {2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6};

enum MiscType : uint8_t { time_reset = 1, packet_lost = 2, save_context = 6 };
enum IssueStatus : uint8_t { stalled = 1, issued = 2, issued_at_once = 3 };

constexpr unsigned slots_per_simd = 16;
constexpr unsigned max_wave_start_count = 64;  // Higher values mark a context switch.

bool is_time_reset(uint64_t token) {
  return bits(token, 0, 4) == misc && bits(token, 13, 3) == time_reset;
}

unsigned queue_of_register(uint64_t token) {
  return (bits(token, 7, 1) ^ 1) * 4 + bits(token, 5, 2);
}

WaveSlot slot_of(uint64_t token) {
  return {uint8_t(bits(token, 6, 4)), uint8_t(bits(token, 14, 2)), uint8_t(bits(token, 10, 4))};
}

class Gfx9Decoder {
 public:
  Gfx9Decoder(std::string_view stream, Code& code, const WaveHandler& handler)
      : stream_(stream),
        traced_cu_(bits(word_at(stream, 0), 20, 5)),
        state_(9, false, code, handler) {}

  StreamResult run() {
    while (offset_ < stream_.size()) {
      const uint64_t token = word_at(stream_, offset_);
      const unsigned type = bits(token, 0, 4);
      const size_t start = offset_;
      offset_ += token_bytes[type];
      if (offset_ > stream_.size()) [[unlikely]] {
        state_.result.is_cut = true;
        break;
      }
      if (type == issue) {
        time_ += 4 * bits(token, 4, 1);
        on_issue(token);
      } else if (type == instruction) {
        time_ += 4 * bits(token, 4, 1);
        on_instruction(token);
      } else if (start != used_timestamp_) {
        time_ += 4 * bits(token, 4, type == misc ? 8 : 1);
        on_rare_token(type, token);
      }
    }
    for (Gfx9Wave& wave : waves_) {
      wave.drop_unfinished();
      state_.deliver(wave, stream_.size());
    }
    return state_.finish();
  }

 private:
  Gfx9Wave& wave_in(unsigned simd, unsigned slot) { return waves_[simd * slots_per_simd + slot]; }
  Gfx9Wave& wave_of_instruction(uint64_t token) { return waves_[bits(token, 5, 6)]; }
  Gfx9Wave* traced_wave(uint64_t token) {
    const WaveSlot slot = slot_of(token);
    return slot.cu == traced_cu_ && bits(token, 5, 1) == 0 ? &wave_in(slot.simd, slot.slot)
                                                           : nullptr;
  }

  void on_issue(uint64_t token) {
    for (uint32_t statuses = bits(token, 8, 20); statuses != 0;) {
      const unsigned slot = std::countr_zero(statuses) / 2;
      const unsigned status = bits(statuses, 2 * slot, 2);
      statuses ^= status << (2 * slot);
      Gfx9Wave& wave = wave_in(bits(token, 5, 2), slot);
      if (!wave.is_open || wave.is_trapped()) continue;
      if (status == issued) wave.issue(time_);
      if (status == stalled) wave.stall(time_);
      if (status == issued_at_once) wave.immediate(time_);
    }
  }

  void on_instruction(uint64_t token) {
    Gfx9Wave& wave = wave_of_instruction(token);
    if (!wave.is_open) [[unlikely]] {  // Its start was lost, or came before the trace.
      wave.start({traced_cu_, uint8_t(bits(token, 9, 2)), uint8_t(bits(token, 5, 4))}, time_, {});
    }
    wave.instruction(time_, bits(token, 11, 5), phase_);
  }

  void on_rare_token(unsigned type, uint64_t token) {
    switch (type) {
      case misc: return on_misc(bits(token, 13, 3));
      case wave_start: return on_wave_start(token);
      case wave_end: return on_wave_end(token);
      case register_write: return state_.registers.write_other(bits(token, 16, 16), token >> 32);
      case compute_register_write:
      case private_register_write:
        return state_.registers.write_compute(queue_of_register(token), bits(token, 9, 7),
                                              bits(token, 16, 32));
      case new_pc:
        if (Gfx9Wave& wave = wave_of_instruction(token); wave.is_open && !wave.is_trapped()) {
          wave.set_destination(state_.registers.locate(token >> 16 << 2));
        }
        return;
      case counters: return on_counters(token);
      default: return;
    }
  }

  void on_misc(unsigned type) {
    if (type == time_reset) set_clock();
    if (type == packet_lost) state_.result.lost_data = true;
    if (type == save_context) std::ranges::for_each(waves_, &Gfx9Wave::request_save);
  }

  // The timestamp that belongs to a reset comes some tokens after it.
  void set_clock() {
    for (size_t at = offset_; at + sizeof(uint64_t) <= stream_.size();) {
      const uint64_t token = word_at(stream_, at);
      if (is_time_reset(token)) return;
      if (bits(token, 0, 4) == timestamp) {
        const int64_t clock = bits(token, 16, 46);
        if (!clock_origin_) clock_origin_ = clock - time_ + 4;
        if (clock > *clock_origin_) time_ = (clock - *clock_origin_) & ~int64_t{3};
        used_timestamp_ = at;
        return;
      }
      at += token_bytes[bits(token, 0, 4)];
    }
  }

  void on_wave_start(uint64_t token) {
    const WaveSlot slot = slot_of(token);
    const CodeAddress entry = state_.registers.entry_of(bits(token, 16, 3));
    if (Gfx9Wave* wave = traced_wave(token)) {
      if (bits(token, 22, 7) > max_wave_start_count) {
        if (wave->is_open) wave->switch_context(time_);
        return;
      }
      if (!wave->is_open || !wave->is_trapped()) {
        wave->drop_unfinished();
        state_.deliver(*wave, offset_);  // Its end was lost.
        wave->start(slot, time_, entry);
      }
    }
    if (!state_.running_in(slot)) state_.record_start(slot, time_, entry);
  }

  void on_wave_end(uint64_t token) {
    if (Gfx9Wave* wave = traced_wave(token)) {
      if (!wave->is_open || wave->is_trapped()) return;
      wave->finish(time_);
      state_.deliver(*wave, offset_);
    }
    const WaveSlot slot = slot_of(token);
    if (!state_.result.lost_data || state_.running_in(slot)) state_.record_end(slot, time_);
  }

  void on_counters(uint64_t token) {
    if (bits(token, 5, 1) != 0) return;
    CounterSample sample{.cu = uint8_t(bits(token, 6, 4)), .bank = uint8_t(bits(token, 10, 2))};
    sample.time = time_ - 4 * sample.cu;  // The units report one after another.
    for (size_t i = 0; i < sample.values.size(); ++i)
      sample.values[i] = bits(token, 12 + 13 * i, 13);
    state_.result.counters.push_back(sample);
  }

  std::string_view stream_;
  uint8_t traced_cu_;
  StreamState state_;
  size_t offset_ = sizeof(uint64_t);
  size_t used_timestamp_ = 0;
  int64_t time_ = 0;
  std::optional<int64_t> clock_origin_;
  unsigned phase_ = 3;
  std::array<Gfx9Wave, 4 * slots_per_simd> waves_;
};

}  // namespace

StreamResult decode_gfx9(std::string_view stream, Code& code, const WaveHandler& handler) {
  return Gfx9Decoder(stream, code, handler).run();
}

}  // namespace gputap::att
