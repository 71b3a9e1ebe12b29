// Sorts gfx11 and gfx12 tokens into wave logs.
#include <bit>

#include "att/decode/decoder.h"
#include "att/decode/pipeline.h"
#include "att/decode/rdna_tokens.h"

namespace gputap::att {
namespace {

enum class StartReason : uint8_t { launch, save, restore, other };

StartReason start_reason(unsigned count) {
  if (count < 66 || count > 89) return StartReason::launch;
  if (count > 75) return StartReason::other;
  return count == 66 || count == 67 || count == 70 || count == 71 ? StartReason::save
                                                                  : StartReason::restore;
}

WaveSlot rdna_place(uint64_t shader_array, uint64_t wgp, uint64_t simd, uint64_t slot) {
  return {uint8_t(128 * shader_array + wgp), uint8_t(simd), uint8_t(slot)};
}

Event immediate_at(int64_t time) { return {time, Event::immediate, Category::immediate, 0, 1}; }

void add_save(WaveLog& log, int64_t time) {
  log.add({time, Event::save, Category::context_switch, 0, 1});
  log.leave(log.events.size());
}

class RdnaDecoder {
 public:
  RdnaDecoder(std::string_view stream, uint64_t header, int generation, Code& code,
              const WaveHandler& handler)
      : layout_(rdna_layout(generation, header)),
        tokens_(stream, layout_),
        traced_(rdna_place(bits(header, 19, 1), bits(header, 15, 3), bits(header, 13, 2), 0)),
        pipeline_(generation, generation == 12 && bits(header, 59, 1) != 0, code, handler),
        size_(stream.size()) {}

  [[gnu::flatten]] StreamResult run() {
    while (!tokens_.at_end()) {
      for (const Token& token : tokens_.next_batch()) read(token);
    }
    for (WaveLog& log : logs_) pipeline_.finish_wave(log, size_);
    pipeline_.result.is_cut = tokens_.is_cut();
    return pipeline_.finish_stream();
  }

 private:
  using Token = RdnaTokens::Token;

  void read(const Token& token) {
    const auto [time, word, position, type] = token;
    if (type == RdnaToken::vector_instruction) {
      logs_[bits(word, 7, 5)].add({time, Event::issue, Category::vector, 0, 1});
    } else if (type == RdnaToken::instruction) {
      read_instruction(time, word);
    } else if (type == RdnaToken::waves_ready || type == RdnaToken::immediates) {
      const Event event =
          type == RdnaToken::immediates ? immediate_at(time) : Event{time, Event::stall};
      for (uint64_t mask = bits(word, 8, 16); mask != 0; mask &= mask - 1) {
        logs_[std::countr_zero(mask)].add(event);
      }
    } else if (type == RdnaToken::one_immediate) {
      logs_[bits(word, 7, 5)].add(immediate_at(time));
    } else {
      read_other(token);
    }
  }

  void read_instruction(int64_t time, uint64_t word) {
    WaveLog& log = logs_[layout_.instruction_slot.of(word)];
    const uint8_t operation = layout_.operation.of(word);
    const auto [category, cycles] = layout_.operations[operation];
    if (operation == rdna_trap) {
      add_save(log, time);
    } else if (operation == rdna_trap_return) {
      log.add_return(time, 1);
    } else if (category != Category::none) {
      log.add({time, category == Category::immediate ? Event::immediate : Event::issue, category,
               operation, cycles});
    }
  }

  [[gnu::noinline]] void read_other(const Token& token) {
    const auto [time, word, position, type] = token;
    AddressMap& addresses = pipeline_.addresses;
    if (type == RdnaToken::wave_start || type == RdnaToken::long_wave_start) {
      read_start(token);
    } else if (type == RdnaToken::wave_end) {
      const WaveSlot place = rdna_place(bits(word, 8, 1), layout_.wgp_of_end.of(word),
                                        bits(word, 9, 2), bits(word, 15, 5));
      pipeline_.occupancy.end(time, place);
      // The log stays open, since a destination can follow the end.
      if (is_traced(place)) logs_[place.slot].add_end(time);
    } else if (type == RdnaToken::new_pc) {
      const auto [first, count] = layout_.destination;
      const uint64_t address = 4 * bits(tokens_.bits_at(position + first), 0, count);
      logs_[bits(word, 11, 5)].add_destination(time, addresses.resolve(address));
    } else if (type == RdnaToken::register_write) {
      const uint32_t value = tokens_.bits_at(position + 32);
      if (bits(word, 15, 1) != 0) {
        addresses.write_compute_register(bits(word, 7, 3), bits(word, 16, 16), value);
      } else {
        addresses.write_register(bits(word, 16, 16), value);
      }
    } else if (type == RdnaToken::misc && bits(word, 19, 1) != 0) {
      for (WaveLog& log : logs_) log.leave(log.events.size());
    } else if (type == RdnaToken::timestamp) {
      pipeline_.result.lost_data = true;
      for (WaveLog& log : logs_) log.add({time, Event::data_lost});
    }
  }

  void read_start(const Token& token) {
    const auto [time, word, position, type] = token;
    const WaveSlot place = rdna_place(bits(word, 7, 1), layout_.wgp_of_start.of(word),
                                      bits(word, 8, 2), layout_.slot_of_start.of(word));
    Occupancy& occupancy = pipeline_.occupancy;
    const std::optional<CodeAddress> occupant = occupancy.occupant(place);
    WaveLog* log = is_traced(place) ? &logs_[place.slot] : nullptr;
    const auto replace_wave = [&, position = position, time = time](CodeAddress entry) {
      pipeline_.finish_wave(*log, position / 8);
      log->open(place, time, entry);
    };
    switch (start_reason(bits(word, 25, 7))) {
      case StartReason::launch: {
        const CodeAddress entry = pipeline_.addresses.entry(layout_.queue_of_start.of(word));
        if (occupant && pipeline_.result.lost_data) occupancy.end(time - 1, place);
        occupancy.start(time, place, entry);
        if (log != nullptr) replace_wave(entry);
        break;
      }
      case StartReason::save:
        if (occupant) occupancy.pause(time, place);
        if (log != nullptr) add_save(*log, time);
        break;
      case StartReason::restore:
        occupancy.start(time, place, occupant.value_or(CodeAddress{}));
        if (log == nullptr) break;
        if (!log->has_wave || log->has_end) replace_wave({});
        log->leave(log->events.size());
        log->add({time, Event::restore, Category::none, 0, 1});
        break;
      case StartReason::other: break;
    }
  }

  bool is_traced(WaveSlot place) const {
    return place.cu == traced_.cu && place.simd == traced_.simd;
  }

  RdnaLayout layout_;
  RdnaTokens tokens_;
  WaveSlot traced_;
  Pipeline pipeline_;
  size_t size_;
  std::array<WaveLog, 32> logs_;  // By slot.
};

}  // namespace

StreamResult decode_rdna(std::string_view stream, int generation, Code& code,
                         const WaveHandler& handler) {
  return RdnaDecoder(stream, word_at(stream, 0), generation, code, handler).run();
}

}  // namespace gputap::att
