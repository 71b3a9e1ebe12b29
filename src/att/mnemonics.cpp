#include "att/mnemonics.h"

#include <algorithm>
#include <charconv>

#include "support/text.h"

namespace gputap::att {
namespace {

// `prefixes` is a list with spaces between.
bool starts_with_any(std::string_view text, std::string_view prefixes) {
  return std::ranges::any_of(split(prefixes, ' '),
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

unsigned number_at(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  unsigned value = 0;
  std::from_chars(text.data() + (is_hex ? 2 : 0), text.data() + text.size(), value,
                  is_hex ? 16 : 10);
  return value;
}

unsigned last_operand(std::string_view text) { return number_at(text.substr(text.rfind(' ') + 1)); }

struct KindRule {
  OpKind kind;
  int generation;  // 0 for all.
  std::string_view prefixes;
};

// The first rule that fits counts.
constexpr KindRule kind_rules[] = {
    {OpKind::scaled_matrix, 9, "v_mfma_scale_"},
    {OpKind::wide_move, 12, "v_mov_b64"},
    {OpKind::vector, 0, "v_"},
    {OpKind::silent, 0, "s_delay_alu s_wait_alu s_wait_dep s_set_vgpr buffer_nop"},
    {OpKind::branch, 0, "s_branch s_cbranch"},
    {OpKind::indirect_jump, 0, "s_setpc s_swappc s_set_pc s_swap_pc s_call"},
    {OpKind::barrier, 9, "s_barrier"},
    {OpKind::barrier_wait, 12, "s_barrier_wait"},
    {OpKind::scalar, 0, "s_setprio_inc"},
    {OpKind::message, 0, "s_sendmsg s_barrier_signal s_barrier_join s_endpgm s_ttrace s_wakeup"},
    {OpKind::immediate, 0,
     "s_wait s_nop s_sleep s_setprio s_set_inst s_inst_prefetch s_setkill s_version s_trap "
     "s_barrier s_icache_inv s_incperf s_decperf s_sethalt s_setvskip s_clause s_monitor"},
    {OpKind::scalar_memory, 0,
     "s_load s_store s_buffer s_atomic s_atc s_scratch s_dcache s_memtime s_memrealtime "
     "s_prefetch s_gl1_inv"},
    {OpKind::scalar, 0, "s_"},
    {OpKind::bvh, 12, "ds_bvh"},
    {OpKind::bvh, 0, "image_bvh"},
    {OpKind::vector_memory, 0, "global_ buffer_ tbuffer_ scratch_ image_"},
    {OpKind::flat, 0, "flat_"},
    {OpKind::lds, 0, "ds_ lds_"},
};

OpKind kind_of(std::string_view text, int generation) {
  for (const KindRule& rule : kind_rules) {
    if ((rule.generation == 0 || rule.generation == generation) &&
        starts_with_any(text, rule.prefixes)) {
      return rule.kind;
    }
  }
  return OpKind::silent;
}

// The counters come in the order in which rocprofv3 lists what they retire.
void set_waits(OpTraits& traits, std::string_view text, int generation) {
  using enum Counter;
  size_t count = 0;
  const auto add = [&](Counter counter, unsigned limit) {
    traits.waits.at(count++) = {counter, static_cast<uint8_t>(limit & 63)};
    traits.role = MemoryRole::wait;
  };
  const std::string_view mnemonic = text.substr(0, text.find(' '));
  if (mnemonic == "s_waitcnt") {
    for (const Counter counter : generation == 9 ? std::array{lds, load} : std::array{load, lds}) {
      const std::string_view name = counter == lds ? "lgkmcnt(" : "vmcnt(";
      if (contains(text, name)) add(counter, number_at(text.substr(text.find(name) + name.size())));
    }
    return;
  }
  if (mnemonic.ends_with("cnt_dscnt")) {
    add(contains(mnemonic, "load") ? load : store, last_operand(text) >> 8);
  }
  static constexpr std::pair<std::string_view, Counter> names[] = {
      {"vmcnt", load},       {"vscnt", store}, {"lgkmcnt", lds},  {"loadcnt", load},
      {"storecnt", store},   {"dscnt", lds},   {"kmcnt", scalar}, {"samplecnt", sample},
      {"expcnt", parameter}, {"bvhcnt", bvh}};
  for (const auto& [name, counter] : names) {
    if (mnemonic.substr(mnemonic.rfind('_') + 1) == name) add(counter, last_operand(text));
  }
}

void set_memory_role(OpTraits& traits, std::string_view text, int generation) {
  using enum MemoryRole;
  const auto set = [&](MemoryRole role, Counter counter) {
    traits.role = role;
    traits.counter = counter;
  };
  const bool is_store = contains(text, "store") || text.starts_with("global_wb");
  const Counter vector_counter = generation > 9 && is_store ? Counter::store : Counter::load;
  const Counter scalar_counter = generation < 12 ? Counter::lds : Counter::scalar;
  if (text.starts_with("s_wait_idle")) {
    traits.role = wait_for_all;
  } else if (text.starts_with("s_wait")) {
    set_waits(traits, text, generation);
  } else if (starts_with_any(text, "s_load s_store")) {
    set(unordered, scalar_counter);
  } else if (text.starts_with("s_sendmsg")) {
    set(text.starts_with("s_sendmsg_rtn") ? ordered_twice : ordered, scalar_counter);
  } else if (generation == 12 && traits.kind == OpKind::bvh) {
    set(ordered, Counter::bvh);
  } else if (starts_with_any(text, "ds_param_load ds_direct")) {
    set(ordered, Counter::parameter);
  } else if (text.starts_with("ds_")) {
    set(ordered, Counter::lds);
  } else if (starts_with_any(text, "global_ buffer_ tbuffer_ scratch_")) {
    set(ordered, vector_counter);
  } else if (text.starts_with("flat_")) {
    set(flat, vector_counter);
  }
}

}  // namespace

OpTraits classify(std::string_view instruction, int generation) {
  OpTraits traits{.kind = kind_of(instruction, generation)};
  if (traits.kind == OpKind::silent || traits.kind == OpKind::vector) return traits;
  if (traits.kind == OpKind::branch) traits.branch_words = last_operand(instruction);
  traits.always_traced = traits.kind == OpKind::branch || instruction.starts_with("s_waitcnt") ||
                         (contains(instruction, "_load_") && !contains(instruction, "scratch_"));
  set_memory_role(traits, instruction, generation);
  return traits;
}

}  // namespace gputap::att
