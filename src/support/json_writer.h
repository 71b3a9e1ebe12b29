#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace gputap {

// Streams JSON into a string, for output that is too large to build as a document.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out);
  ~JsonWriter();

  void begin_object();
  void end_object();
  void begin_array();
  void end_array();
  JsonWriter& key(std::string_view name);
  void null();
  void boolean(bool flag);
  void value(std::string_view text);
  void value(int64_t number);
  void value(uint64_t number);
  // NaN and infinities become the strings "nan", "inf" and "-inf".
  void value(float number);
  void value(double number);

  template <typename Value>
  void member(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  // After a whole value; the next starts afresh.
  void end_line();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gputap
