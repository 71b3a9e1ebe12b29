#include "trace/packing.h"

#include <algorithm>

#include "support/compression.h"
#include "support/error.h"

namespace gputap::trace {
namespace {

// Words past these are mostly text or structs, which do better as they are.
constexpr size_t column_limit = 24;
constexpr size_t max_varint_bytes = 10;

inline char* put(char* out, uint64_t value) {
  while (value >= 0x80) {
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

// A column is its first value, then 0 if all are the same, or 1 and the differences.
char* put_column(char* out, const Word* column, std::span<const uint32_t> starts) {
  Word previous = column[starts[0]];
  out = put(out, previous);
  const bool constant =
      std::ranges::all_of(starts, [=](uint32_t at) { return column[at] == previous; });
  *out++ = constant ? 0 : 1;
  if (constant) return out;
  for (const uint32_t at : starts.subspan(1)) {
    const Word value = column[at];
    out = put(out, zigzag(value - previous));
    previous = value;
  }
  return out;
}

void read_column(Input& shared, Word* column, std::span<const uint32_t> starts) {
  Input in = shared;  // A local copy stays in registers.
  Word value = column[starts[0]] = in.next();
  if (in.next() == 0) {
    for (const uint32_t at : starts) column[at] = value;
  } else {
    for (const uint32_t at : starts.subspan(1)) column[at] = value += unzigzag(in.next());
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
  } else if (wire::describes_code(type)) {
    saw_facts_ = true;
  }
}

RunSummary Packer::pack(Words stream, std::string& out) {
  stream = stream.first(std::min(stream.size(), max_chunk_words));
  indices_.clear();
  saw_facts_ = false;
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
    const Word* body = stream.data() + wire::header_words;
    const size_t words = group.shape >> 32;
    for (size_t i = 0; i < std::min(words, column_limit); ++i) {
      columns = put_column(columns, body + i, group.starts);
    }
    if (words <= column_limit) continue;
    for (const uint32_t start : group.starts) {
      columns = static_cast<char*>(
          mempcpy(columns, body + start + column_limit, (words - column_limit) * sizeof(Word)));
    }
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

  Word* const body = stream + wire::header_words;
  for (size_t group = 0; group < group_count; ++group) {
    if (starts[group].empty()) malformed();
    const size_t size = shapes[group] >> 32;
    for (size_t i = 0; i < std::min(size, column_limit); ++i)
      read_column(in, body + i, starts[group]);
    if (size <= column_limit) continue;
    for (const uint32_t start : starts[group]) {
      in.copy_to(body + start + column_limit, (size - column_limit) * sizeof(Word));
    }
  }
}

}  // namespace gputap::trace
