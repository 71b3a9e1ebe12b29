// Reads gfx9 tokens, and sorts them into wave logs.
#include <bit>

#include "att/decode/bits.h"
#include "att/decode/decoder.h"
#include "att/decode/pipeline.h"

namespace gputap::att {
namespace {

enum class Gfx9Token : uint8_t {
  misc = 0,
  timestamp = 1,
  register_write = 2,
  wave_start = 3,
  compute_register = 5,
  wave_end = 6,
  instruction = 10,
  destination = 11,
  issue = 13,
  counters = 14,
  other_compute_register = 15,
};

Gfx9Token gfx9_type(uint64_t word) { return static_cast<Gfx9Token>(word % 16); }

// One hexadecimal digit for each type, since a table would put a second load between two tokens.
size_t gfx9_size(uint64_t word) { return bits(0x6846'8222'2262'4882, 4 * (word % 16), 4); }

enum Gfx9Misc { clock_reset = 1, data_lost = 2, context_save = 6 };
constexpr Field gfx9_misc{13, 3};

constexpr unsigned gfx9_trap = 29;

struct Gfx9Operation {
  Category category = Category::none;
  uint8_t report_delay = 0;
};

constexpr auto gfx9_operations = [] {
  std::array<Gfx9Operation, 32> table;
  table[0] = table[16] = {Category::scalar_memory, 5};
  table[1] = table[17] = {Category::scalar, 5};
  table[2] = table[3] = {Category::vector_memory};
  table[4] = table[14] = {Category::flat};
  table[5] = table[18] = table[28] = {Category::vector, 2};
  table[6] = {Category::lds, 1};
  table[gfx9_jump] = {Category::scalar};
  table[12] = {Category::branch_taken, 1};
  table[13] = {Category::branch_not_taken, 1};
  table[15] = {Category::message};
  table[gfx9_trap] = {Category::context_switch};
  return table;
}();

// A wave slot of the traced CU.
struct Gfx9Slot {
  WaveLog log;
  // Indices into the log's events.
  size_t oldest_undescribed = 0;  // No event before it is undescribed.
  size_t last_step = SIZE_MAX;
  size_t last_step_but_one = SIZE_MAX;

  void open(WaveSlot place, int64_t time, CodeAddress entry) {
    log.open(place, time, entry);
    forget_issues();
  }

  void forget_issues() {
    oldest_undescribed = log.events.size();
    last_step = last_step_but_one = SIZE_MAX;
  }

  void add_step(const Event& event) {
    last_step_but_one = std::exchange(last_step, log.events.size());
    append(log.events, event);
  }

  bool last_step_is_undescribed() const {
    return last_step != SIZE_MAX && log.events[last_step].kind == Event::undescribed_issue;
  }

  Event* next_to_describe() {
    while (oldest_undescribed < log.events.size()) {
      Event& event = log.events[oldest_undescribed++];
      if (event.kind == Event::undescribed_issue) return &event;
    }
    return nullptr;
  }
};

class Gfx9Decoder {
 public:
  Gfx9Decoder(std::string_view stream, Code& code, const WaveHandler& handler)
      : stream_(stream),
        traced_cu_(bits(word_at(stream, 0), 20, 5)),
        pipeline_(9, false, code, handler) {}

  [[gnu::flatten]] StreamResult run() {
    while (const std::optional<uint64_t> word = take_token(position_)) {
      time_ += gfx9_issue_cycles * bits(*word, 4, gfx9_type(*word) == Gfx9Token::misc ? 8 : 1);
      if (gfx9_type(*word) == Gfx9Token::issue) {
        read_issue(*word);
      } else if (gfx9_type(*word) == Gfx9Token::instruction) {
        read_instruction(*word);
      } else {
        read_other(*word);
      }
    }
    pipeline_.result.is_cut = position_ < stream_.size();
    for (Gfx9Slot& slot : slots_) pipeline_.finish_wave(slot.log, position_);
    return pipeline_.finish_stream();
  }

 private:
  static constexpr unsigned slots_per_simd = 16;
  static constexpr unsigned max_ordinary_count = 64;  // A higher one marks a save or restore.

  std::optional<uint64_t> take_token(size_t& position) const {
    const uint64_t word = word_at(stream_, position);
    if (position + gfx9_size(word) > stream_.size()) return std::nullopt;
    position += gfx9_size(word);
    return word;
  }

  Gfx9Slot& slot_at(unsigned simd, unsigned slot) { return slots_[simd * slots_per_simd + slot]; }

  void read_issue(uint64_t word) {
    enum Status { stall = 1, issue, immediate };
    for (uint64_t statuses = bits(word, 8, 20); statuses != 0;) {
      const unsigned index = std::countr_zero(statuses) / 2;
      const uint64_t status = bits(statuses, 2 * index, 2);
      statuses ^= status << 2 * index;
      Gfx9Slot& slot = slot_at(bits(word, 5, 2), index);
      if (!slot.log.has_wave) continue;
      if (status == issue) {
        slot.add_step({time_, Event::undescribed_issue});
      } else if (status == stall) {
        slot.log.add({time_, Event::stall});
      } else {
        slot.add_step({time_,
                       slot.last_step_is_undescribed() ? Event::early_immediate : Event::immediate,
                       Category::immediate, 0, gfx9_issue_cycles});
      }
    }
  }

  void read_instruction(uint64_t word) {
    const uint8_t index = bits(word, 5, 4), simd = bits(word, 9, 2), operation = bits(word, 11, 5);
    Gfx9Slot& slot = slot_at(simd, index);
    WaveLog& log = slot.log;
    if (!log.has_wave) return slot.open({traced_cu_, simd, index}, time_, {});
    describe_issue(slot, simd, operation);
    if (operation == gfx9_jump && log.is_absent() && log.absences.back().starts_due == 0) {
      log.add_return(time_, gfx9_issue_cycles);
      slot.forget_issues();
    }
  }

  // This cannot wait for the timing pass, because all waves share the phase.
  void describe_issue(Gfx9Slot& slot, unsigned simd, uint8_t operation) {
    Event* issue = slot.next_to_describe();
    if (issue == nullptr) return;
    if (slot.last_step_but_one != SIZE_MAX) {  // An overlap shows that the phase is wrong.
      const Event& other = slot.log.events[slot.last_step_but_one];
      if (issue->time < other.time + other.cycles && !slot.log.is_absent()) ++phase_;
    }
    const auto [category, report_delay] = gfx9_operations[operation];
    const unsigned latency = ((phase_ + simd) % 4 + report_delay) / 4 * 4;
    const uint32_t cycles = cycles_between(issue->time, time_ - latency) + gfx9_issue_cycles;
    *issue = {issue->time, Event::issue, category, operation,
              category == Category::message ? gfx9_issue_cycles : cycles};
    if (operation == gfx9_trap) slot.log.leave(slot.oldest_undescribed);
  }

  [[gnu::noinline]] void read_other(uint64_t word) {
    switch (gfx9_type(word)) {
      case Gfx9Token::misc: return read_misc(word);
      case Gfx9Token::wave_start:
      case Gfx9Token::wave_end: return read_start_or_end(word);
      case Gfx9Token::counters: return read_counters(word);
      case Gfx9Token::timestamp:
        // One that served a reset has no delay.
        if (position_ == reset_timestamp_end_) time_ -= gfx9_issue_cycles * bits(word, 4, 1);
        return;
      case Gfx9Token::register_write:
        return pipeline_.addresses.write_register(bits(word, 16, 16), word >> 32);
      case Gfx9Token::compute_register:
      case Gfx9Token::other_compute_register:
        return pipeline_.addresses.write_compute_register(bits(word, 5, 3) ^ 4, bits(word, 9, 7),
                                                          bits(word, 16, 32));
      case Gfx9Token::destination:
        return slot_at(bits(word, 9, 2), bits(word, 5, 4))
            .log.add_destination(time_, pipeline_.addresses.resolve(4 * (word >> 16)));
      default: return;
    }
  }

  void read_misc(uint64_t word) {
    const uint64_t news = gfx9_misc.of(word);
    if (news == clock_reset) reset_clock();
    if (news != data_lost && news != context_save) return;
    pipeline_.result.lost_data |= news == data_lost;
    for (Gfx9Slot& slot : slots_) {
      if (news == data_lost) {
        slot.log.add({time_, Event::data_lost});
      } else if (slot.log.has_wave) {
        slot.log.leave(slot.log.events.size());
        slot.log.absences.back().starts_due = 2;  // The save, and the restore.
      }
    }
  }

  // The new value is in a timestamp further on.
  void reset_clock() {
    size_t position = position_;
    while (const std::optional<uint64_t> word = take_token(position)) {
      if (gfx9_type(*word) == Gfx9Token::misc && gfx9_misc.of(*word) == clock_reset) return;
      if (gfx9_type(*word) != Gfx9Token::timestamp) continue;
      const int64_t value = bits(*word, 16, 46);
      if (!origin_) origin_ = value - (time_ - gfx9_issue_cycles);
      if (value > *origin_) time_ = (value - *origin_) / 4 * 4;
      reset_timestamp_end_ = position;
      return;
    }
  }

  void read_counters(uint64_t word) {
    if (bits(word, 5, 1) != 0) return;
    CounterSample sample{.cu = uint8_t(bits(word, 6, 4)), .bank = uint8_t(bits(word, 10, 2))};
    sample.time = time_ - gfx9_issue_cycles * sample.cu;
    for (unsigned i = 0; i < sample.values.size(); ++i) {
      sample.values[i] = bits(word, 12 + 13 * i, 13);
    }
    pipeline_.result.counters.push_back(sample);
  }

  void read_start_or_end(uint64_t word) {
    const WaveSlot place{uint8_t(bits(word, 6, 4)), uint8_t(bits(word, 14, 2)),
                         uint8_t(bits(word, 10, 4))};
    const bool is_traced = place.cu == traced_cu_ && bits(word, 5, 1) == 0;
    Gfx9Slot* slot = is_traced ? &slot_at(place.simd, place.slot) : nullptr;
    if (gfx9_type(word) == Gfx9Token::wave_end) {
      end_wave(place, slot);
    } else if (is_traced && bits(word, 22, 7) > max_ordinary_count) {
      if (!slot->log.is_absent()) return;
      int& due = slot->log.absences.back().starts_due;
      if (due == 2)
        slot->add_step({time_, Event::save, Category::context_switch, 0, gfx9_issue_cycles});
      due = std::max(due - 1, 0);
    } else {
      start_wave(place, slot, pipeline_.addresses.entry(bits(word, 16, 3)));
    }
  }

  // In these two, `slot` is null outside the traced CU.
  void start_wave(WaveSlot place, Gfx9Slot* slot, CodeAddress entry) {
    if (!pipeline_.occupancy.occupant(place)) pipeline_.occupancy.start(time_, place, entry);
    if (slot == nullptr || slot->log.is_absent()) return;
    pipeline_.finish_wave(slot->log, position_);
    slot->open(place, time_, entry);
  }

  void end_wave(WaveSlot place, Gfx9Slot* slot) {
    if (slot != nullptr && (!slot->log.has_wave || slot->log.is_absent())) return;
    if (!pipeline_.result.lost_data || pipeline_.occupancy.occupant(place)) {
      pipeline_.occupancy.end(time_, place);
    }
    if (slot == nullptr) return;
    slot->log.add_end(time_);
    pipeline_.finish_wave(slot->log, position_);
  }

  std::string_view stream_;
  uint8_t traced_cu_;
  Pipeline pipeline_;
  std::array<Gfx9Slot, 4 * slots_per_simd> slots_;
  size_t position_ = sizeof(uint64_t);
  int64_t time_ = 0;
  std::optional<int64_t> origin_;
  size_t reset_timestamp_end_ = 0;
  unsigned phase_ = 3;  // Where the SIMDs' round begins, as far as is known.
};

}  // namespace

StreamResult decode_gfx9(std::string_view stream, Code& code, const WaveHandler& handler) {
  return Gfx9Decoder(stream, code, handler).run();
}

}  // namespace gputap::att
