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
    {OpKind::barrier_wait, 12, "s_barrier_wait"},
    {OpKind::scalar, 0, "s_setprio_inc"},
    {OpKind::end, 0, "s_endpgm"},
    {OpKind::message, 0, "s_sendmsg s_barrier_signal s_barrier_join s_ttrace s_wakeup"},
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

Counter counter_of(std::string_view text, int generation) {
  const std::string_view mnemonic = text.substr(0, text.find(' '));
  if (starts_with_any(mnemonic, "global_ buffer_ tbuffer_ scratch_ flat_")) {
    if (mnemonic == "buffer_nop") return Counter::none;
    const bool is_store = mnemonic.find("store") != mnemonic.npos || text.starts_with("global_wb");
    return is_store && generation > 9 ? Counter::store : Counter::load;
  }
  if (starts_with_any(mnemonic, "ds_param_load ds_direct")) return Counter::exports;
  if (generation >= 12 && starts_with_any(mnemonic, "ds_bvh image_bvh")) return Counter::bvh;
  if (mnemonic.starts_with("ds_")) return Counter::lds;
  if (!starts_with_any(mnemonic, "s_load s_store s_sendmsg")) return Counter::none;
  return generation >= 12 ? Counter::scalar : Counter::lds;
}

constexpr std::pair<std::string_view, Counter> counter_names[] = {
    {"vmcnt", Counter::load},     {"loadcnt", Counter::load},   {"vscnt", Counter::store},
    {"storecnt", Counter::store}, {"lgkmcnt", Counter::lds},    {"dscnt", Counter::lds},
    {"kmcnt", Counter::scalar},   {"expcnt", Counter::exports}, {"bvhcnt", Counter::bvh},
};

WaitLimit limit_on(std::string_view name, unsigned count) {
  for (const auto& [known, counter] : counter_names) {
    if (name == known) return {counter, uint8_t(count % 64)};
  }
  return {};
}

// Reads "vmcnt(1)" and the like among the operands of s_waitcnt.
WaitLimit limit_in_operands(std::string_view text, std::string_view name) {
  const size_t at = text.find(std::string(name) + '(');
  return at == text.npos ? WaitLimit{}
                         : limit_on(name, number_at(text.substr(at + name.size() + 1)));
}

std::array<WaitLimit, 2> limits_of(std::string_view text, int generation) {
  if (!text.starts_with("s_wait")) return {};
  const std::vector<std::string_view> words = split(text.substr(0, text.find(' ')), '_');
  if (words.size() == 2) {
    std::array limits{limit_in_operands(text, "vmcnt"), limit_in_operands(text, "lgkmcnt")};
    if (generation <= 9) std::swap(limits[0], limits[1]);
    return limits[0].counter == Counter::none ? std::array{limits[1], limits[0]} : limits;
  }
  if (words[2] == "idle") return {WaitLimit{Counter::all}};
  const unsigned operand = last_operand(text);
  if (words.size() == 3) return {limit_on(words[2], operand)};
  return {limit_on(words[2], operand >> 8), limit_on(words[3], operand)};
}

}  // namespace

OpTraits classify(std::string_view instruction, int generation) {
  OpTraits traits{.kind = kind_of(instruction, generation)};
  if (traits.kind == OpKind::vector) return traits;
  traits.counter = counter_of(instruction, generation);
  traits.limits = limits_of(instruction, generation);
  if (instruction.starts_with("s_sendmsg_rtn")) traits.operations = 2;
  if (traits.kind == OpKind::branch) traits.branch_words = last_operand(instruction);
  return traits;
}

}  // namespace gputap::att
