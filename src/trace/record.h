// Reading the records of wire/record.h.
#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "wire/record.h"

namespace gputap::trace {

using wire::Word;
using Words = std::span<const Word>;

// For handles and addresses, whose low bits are all alike.
struct WordHash {
  size_t operator()(Word word) const { return word * 0x9e3779b97f4a7c15 >> 28; }
};
template <typename Value>
using WordMap = tsl::robin_map<Word, Value, WordHash>;

struct Blob {
  std::string_view bytes;
  bool present = false;
  bool cut = false;

  template <typename Value>
  size_t count() const {
    return bytes.size() / sizeof(Value);
  }
  template <typename Value>
  Value at(size_t index) const {
    Value value{};
    if (index < count<Value>()) std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
    return value;
  }
};

// Gives absent blobs once it runs out, so a malformed record cannot lead outside itself.
class BlobReader {
 public:
  BlobReader(Words words, size_t plain_words)
      : rest_(words.subspan(std::min(plain_words, words.size()))) {}

  Blob next() {
    if (rest_.empty()) return {};
    const Word length = rest_[0];
    const size_t size = std::min<size_t>(length & (wire::blob_cut - 1), rest_.size_bytes() - 8);
    const Blob blob{{reinterpret_cast<const char*>(rest_.data() + 1), size},
                    (length & wire::blob_absent) == 0,
                    (length & wire::blob_cut) != 0};
    rest_ = rest_.subspan(1 + wire::words_for(size));
    return blob;
  }

 private:
  Words rest_;
};

struct Record {
  uint32_t type = 0;
  uint64_t ticks = 0;
  Words words;

  // The record at the start of `stream`, which must hold all of it.
  static Record at(const Word* stream) {
    return {static_cast<uint32_t>(stream[0]), stream[1], {stream + 2, stream[0] >> 32}};
  }
  size_t size() const { return wire::header_words + words.size(); }
  Words with_header() const { return {words.data() - wire::header_words, size()}; }
  Word word(size_t index) const { return index < words.size() ? words[index] : 0; }
  // The first words as one of wire's structs.
  template <typename Struct>
  Struct as() const {
    Struct value{};
    std::memcpy(static_cast<void*>(&value), words.data(),
                std::min(sizeof value, words.size_bytes()));
    return value;
  }
  BlobReader blobs_after(size_t plain_words) const { return {words, plain_words}; }
};

// The start of `stream` that consists of whole records.
inline Words whole_records(Words stream) {
  size_t size = 0;
  while (size + wire::header_words <= stream.size() &&
         Record::at(&stream[size]).size() <= stream.size() - size) {
    size += Record::at(&stream[size]).size();
  }
  return stream.first(size);
}

template <typename Visit>
void for_each_record(Words whole, Visit visit) {
  for (size_t at = 0; at < whole.size();) {
    const Record record = Record::at(&whole[at]);
    visit(record);
    at += record.size();
  }
}

// Puts one stream's fragments together again.
class Reassembler {
 public:
  // The whole record once its last fragment has come. It holds until the next call.
  std::optional<Record> add(const Record& fragment) {
    if (fragment.word(0) != 0) {
      words_ = {};
      started_ = true;
    }
    if (!started_) return std::nullopt;
    const Blob piece = fragment.blobs_after(2).next();
    const auto* first = reinterpret_cast<const Word*>(piece.bytes.data());
    words_.insert(words_.end(), first, first + piece.count<Word>());
    if (fragment.word(1) == 0) return std::nullopt;
    started_ = false;
    if (whole_records(words_).empty()) return std::nullopt;
    return Record::at(words_.data());
  }

  bool is_open() const { return started_; }
  void abandon() { started_ = false; }

 private:
  std::vector<Word> words_;
  bool started_ = false;
};

}  // namespace gputap::trace
