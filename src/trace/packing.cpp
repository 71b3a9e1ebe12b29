#include "trace/packing.h"

#include <algorithm>
#include <bit>

#include "support/compression.h"
#include "support/error.h"

namespace gputap::trace {
namespace {

// Words past these are mostly text or structs, which do better as they are.
constexpr size_t column_limit = 24;
constexpr size_t max_lag = 16;
constexpr size_t max_varint_bytes = 10;

inline char* put(char* out, uint64_t value) {
  while (value >= 0x80) [[unlikely]] {
    *out++ = static_cast<char>(value | 0x80);
    value >>= 7;
  }
  *out++ = static_cast<char>(value);
  return out;
}

constexpr uint64_t zigzag(uint64_t difference) { return difference << 1 ^ -(difference >> 63); }
constexpr uint64_t unzigzag(uint64_t code) { return code >> 1 ^ -(code & 1); }

[[noreturn]] void malformed() { throw Error("malformed records"); }

class Input {
 public:
  explicit Input(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  uint64_t next() {
    if (at_ != end_ && *at_ >= 0) [[likely]] {
      return *at_++;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; at_ != end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(*at_++);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    malformed();
  }

  void copy_to(void* out, size_t size) {
    if (size > static_cast<size_t>(end_ - at_)) malformed();
    std::memcpy(out, at_, size);
    at_ += size;
  }

 private:
  const char* at_;
  const char* end_;
};

// Loops repeat a few calls, so a value is best predicted from one some records back. That lag is
// chosen for each group from a sample of its records.
size_t best_lag(const Word* body, size_t columns, std::span<const uint32_t> starts) {
  constexpr size_t sample = 24;
  if (starts.size() < 8 * (max_lag + sample)) return 1;
  const size_t first = starts.size() / 2;
  std::pair<size_t, size_t> best{SIZE_MAX, 1};
  for (size_t lag = 1; lag <= max_lag && best.first != 0; ++lag) {
    size_t cost = 0;
    for (size_t i = first; i < first + sample && cost < best.first; ++i) {
      for (const Word* value = body; value != body + columns; ++value) {
        cost += (std::bit_width(zigzag(value[starts[i]] - value[starts[i - lag]])) + 6) / 7;
      }
    }
    best = std::min(best, {cost, lag});
  }
  return best.second;
}

// One bit for each column in which some value differs from its prediction. Most do not.
uint32_t changing_columns(const Word* body, size_t columns, std::span<const uint32_t> starts,
                          size_t lag) {
  using Pair = Word __attribute__((vector_size(16)));
  const auto pair_at = [](const Word* words) {
    Pair pair;
    std::memcpy(&pair, words, sizeof pair);
    return pair;
  };
  uint32_t mask = 0;
  for (size_t column = 0; column < columns; column += 2) {
    // An odd last column is read with its neighbour to the left, which is at worst the ticks.
    const bool alone = column + 1 == columns;
    const Word* pairs = body + column - (alone ? 1 : 0);
    Pair changes{};
    for (size_t i = lag; i < starts.size(); ++i) {
      changes |= pair_at(pairs + starts[i]) ^ pair_at(pairs + starts[i - lag]);
    }
    const uint32_t bits = (changes[0] != 0 ? 1 : 0) | (changes[1] != 0 ? 2 : 0);
    mask |= (alone ? bits >> 1 : bits) << column;
  }
  return mask;
}

char* put_group(char* out, const Word* body, size_t words, std::span<const uint32_t> starts) {
  const size_t columns = std::min(words, column_limit);
  const size_t lag = best_lag(body, columns, starts);
  const uint32_t changing = changing_columns(body, columns, starts, lag);
  out = put(put(out, lag), changing);
  for (size_t column = 0; column < columns; ++column) {
    const Word* values = body + column;
    for (size_t i = 0; i < lag; ++i) out = put(out, values[starts[i]]);
    if ((changing >> column & 1) == 0) continue;
    for (size_t i = lag; i < starts.size(); ++i) {
      out = put(out, zigzag(values[starts[i]] - values[starts[i - lag]]));
    }
  }
  for (size_t i = 0; words > columns && i < starts.size(); ++i) {
    out = static_cast<char*>(
        mempcpy(out, body + starts[i] + columns, (words - columns) * sizeof(Word)));
  }
  return out;
}

void read_group(Input& shared, Word* body, size_t words, std::span<const uint32_t> starts) {
  Input in = shared;  // A local copy stays in registers.
  const size_t columns = std::min(words, column_limit);
  const size_t lag = in.next();
  const uint64_t changing = in.next();
  if (lag == 0 || lag > std::min(max_lag, starts.size())) malformed();
  for (size_t column = 0; column < columns; ++column) {
    Word* values = body + column;
    std::array<Word, max_lag> recent;
    for (size_t i = 0; i < lag; ++i) values[starts[i]] = recent[i] = in.next();
    if ((changing >> column & 1) == 0) {
      for (size_t phase = 0; phase < lag; ++phase) {
        for (size_t i = phase; i < starts.size(); i += lag) values[starts[i]] = recent[phase];
      }
      continue;
    }
    for (size_t i = lag, phase = 0; i < starts.size(); ++i) {
      values[starts[i]] = recent[phase] += unzigzag(in.next());
      phase = phase + 1 == lag ? 0 : phase + 1;
    }
  }
  for (size_t i = 0; words > columns && i < starts.size(); ++i) {
    in.copy_to(body + starts[i] + columns, (words - columns) * sizeof(Word));
  }
  shared = in;
}

char* room(std::vector<char>& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

std::string_view filled(const std::vector<char>& buffer, const char* end) {
  return {buffer.data(), end};
}

}  // namespace

inline uint32_t Packer::group_for(Word shape) {
  if (const auto found = indices_.find(shape); found != indices_.end()) return found->second;
  const uint32_t index = indices_.size();
  indices_.emplace(shape, index);
  if (index == groups_.size()) groups_.emplace_back();
  groups_[index].shape = shape;
  groups_[index].starts.clear();
  return index;
}

void Packer::summarize(const Group& group, const Word* stream, RunSummary& summary) {
  const auto type = static_cast<uint32_t>(group.shape);
  if (wire::is_entry(type)) {
    summary.calls += group.starts.size();
  } else if (wire::is_late(type)) {
    for (const uint32_t at : group.starts) {
      const Word command = Record::at(stream + at).word(0);
      summary.first_command = std::min(summary.first_command - 1, command - 1) + 1;
      summary.last_command = std::max(summary.last_command, command);
    }
  } else if (type == wire::operator_begin) {
    operators_ += group.starts.size();
  } else if (concerns_recorder(type)) {
    saw_facts_ = true;
  }
}

RunSummary Packer::pack(Words stream, std::string& out) {
  stream = stream.first(std::min(stream.size(), max_chunk_words));
  indices_.clear();
  saw_facts_ = false;
  operators_ = 0;
  RunSummary summary;
  char* order = room(order_, stream.size() * max_varint_bytes / 2);
  char* times = room(times_, stream.size() * max_varint_bytes / 2);
  size_t at = 0;
  size_t count = 0;
  uint64_t ticks = 0;
  for (; at + wire::header_words <= stream.size(); ++count) {
    const Word shape = stream[at];
    const size_t size = wire::header_words + (shape >> 32);
    if (size > stream.size() - at) break;
    const uint32_t group = group_for(shape);
    groups_[group].starts.push_back(at);
    order = put(order, group);
    times = put(times, stream[at + 1] - ticks);  // A step backwards is rare, and merely long.
    ticks = stream[at + 1];
    at += size;
  }
  summary.words = at;
  summary.first_ticks = at != 0 ? stream[1] : 0;
  summary.last_ticks = ticks;

  const std::span groups(groups_.data(), indices_.size());
  char* columns = room(columns_, (at + 2) * (max_varint_bytes + 3));
  columns = put(put(columns, groups.size()), count);
  for (const Group& group : groups) columns = put(columns, group.shape);
  columns = std::copy(order_.data(), order, columns);
  for (const Group& group : groups) {
    summarize(group, stream.data(), summary);
    columns =
        put_group(columns, stream.data() + wire::header_words, group.shape >> 32, group.starts);
  }
  compress_into(out, filled(columns_, columns));
  compress_into(out, filled(times_, times));
  return summary;
}

void unpack(std::string_view packed, size_t words, std::vector<Word>& out) {
  if (words > max_chunk_words) malformed();
  thread_local std::string column_bytes;
  thread_local std::string time_bytes;
  thread_local std::vector<std::vector<uint32_t>> kept_starts;
  const size_t limit = (words + 2) * (max_varint_bytes + 3);
  decompress_frame(packed, column_bytes, limit);
  decompress_frame(packed, time_bytes, limit);
  Input in(column_bytes);
  Input times(time_bytes);
  const size_t group_count = in.next();
  const size_t count = in.next();
  if (group_count > words) malformed();
  std::vector<Word> shapes(group_count);
  for (Word& shape : shapes) shape = in.next();
  if (kept_starts.size() < group_count) kept_starts.resize(group_count);
  const std::span starts(kept_starts.data(), group_count);
  for (auto& list : starts) list.clear();

  out.resize(words);
  Word* const stream = out.data();
  size_t at = 0;
  uint64_t ticks = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t group = in.next();
    if (group >= group_count) malformed();
    const size_t size = wire::header_words + (shapes[group] >> 32);
    if (size > words - at) malformed();
    stream[at] = shapes[group];
    stream[at + 1] = ticks += times.next();
    starts[group].push_back(at);
    at += size;
  }
  if (at != words) malformed();

  for (size_t group = 0; group < group_count; ++group) {
    read_group(in, stream + wire::header_words, shapes[group] >> 32, starts[group]);
  }
}

}  // namespace gputap::trace
