#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gputap {

// With U+FFFD in place of bytes that are not UTF-8. It may keep the result in `storage`.
std::string_view valid_utf8(std::string_view text, std::string& storage);

// For writers that manage their own buffer: puts `text` there as a JSON string, and returns its
// end.
char* put_json_string(char* at, std::string_view text);
inline size_t max_json_string_size(std::string_view text) { return 6 * text.size() + 2; }

// Streams JSON into a string, for output that is too large to build as a document.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void begin_object() { open('{'); }
  void end_object() { close('}'); }
  void begin_array() { open('['); }
  void end_array() { close(']'); }
  JsonWriter& key(std::string_view name);
  void null() { next() += "null"; }
  void boolean(bool flag) { next() += flag ? "true" : "false"; }
  void value(std::string_view text);
  void value(int64_t number);
  void value(uint64_t number);
  void value(uint32_t number) { value(uint64_t{number}); }
  // NaN and infinities become the strings "nan", "inf" and "-inf".
  void value(float number);
  void value(double number);
  template <typename Value>
  void value(const std::optional<Value>& content) {
    content ? value(*content) : null();
  }
  // A value that is JSON already.
  void raw(std::string_view json) { next() += json; }

  template <typename Value>
  void member(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  // Puts the next item of an array on a line of its own.
  JsonWriter& begin_line() {
    next() += '\n';
    needs_comma_ = false;
    return *this;
  }
  // After a whole value; the next starts afresh.
  void end_line() {
    out_ += '\n';
    needs_comma_ = false;
  }

 private:
  std::string& next() {
    if (std::exchange(needs_comma_, true)) out_ += ',';
    return out_;
  }
  void open(char bracket) {
    next() += bracket;
    needs_comma_ = false;
  }
  void close(char bracket) {
    out_ += bracket;
    needs_comma_ = true;
  }
  template <typename Number>
  void write_number(Number number);

  std::string& out_;
  bool needs_comma_ = false;
};

// Writes `key` with a list of what `write` makes of each item.
template <typename Items, typename Write>
void json_list(JsonWriter& json, std::string_view key, const Items& items, Write write) {
  json.key(key).begin_array();
  for (const auto& item : items) write(item);
  json.end_array();
}

template <typename Items, typename Write>
void json_objects(JsonWriter& json, std::string_view key, const Items& items, Write write_members) {
  json_list(json, key, items, [&](const auto& item) {
    json.begin_object();
    write_members(item);
    json.end_object();
  });
}

}  // namespace gputap
